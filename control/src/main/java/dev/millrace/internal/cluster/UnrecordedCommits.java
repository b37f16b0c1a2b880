package dev.millrace.internal.cluster;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.requests.EndTxnRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Completes a commit that has reached some partitions, although its coordinator has no record of
 * it.
 *
 * <p>A broker that restarts while it still leads a part of the transaction log loads that part to
 * its end, and sends the markers of a decision that was never replicated. The next coordinator
 * finds the transaction open. To abort it then would abort it only in the other partitions.
 */
record UnrecordedCommits(Cluster cluster) {
  private static final Logger LOG = LoggerFactory.getLogger(UnrecordedCommits.class);

  /**
   * Commits an open transaction if one of its partitions has its commit marker.
   *
   * @param ownerMayGoOn whether a producer may begin the id's next transaction meanwhile
   * @return false if the transaction may be aborted, given that its owner does not go on
   * @throws KafkaException if that cannot be told now, or an abort could lose a marker
   */
  boolean complete(String transactionalId, TransactionDescription open, boolean ownerMayGoOn) {
    Map<TopicPartition, Node> leaders =
        WrittenPartitions.requireLeaders(cluster, open.topicPartitions());
    Map<TopicPartition, ProducerState> states =
        WrittenPartitions.statesOf(cluster, open.producerId(), leaders.keySet());
    Map<TopicPartition, ProducerState> marked = new HashMap<>(states);
    marked.entrySet().removeIf(each -> !hasMarker(open, each.getKey(), each.getValue()));
    if (marked.isEmpty()) {
      return false;
    }
    boolean raisesEpoch =
        marked.values().stream().anyMatch(state -> state.producerEpoch() > open.producerEpoch());
    // The older protocol keeps the epoch, so a late commit would end the owner's next transaction.
    if ((ownerMayGoOn && !raisesEpoch) || !isCommit(marked, leaders, states)) {
      return false;
    }
    if (!cluster.transaction(transactionalId).equals(Optional.of(open))) {
      throw new KafkaException("Its coordinator has moved on.");
    }
    commit(transactionalId, open, raisesEpoch);
    LOG.warn(
        "Kafka had committed the transaction of {} only in {}. It is now committed everywhere.",
        transactionalId,
        marked.keySet());
    return true;
  }

  /**
   * A marker with a later epoch is this transaction's. One with the same epoch can be so only under
   * the older protocol, and only once all records have arrived. They have if offsets were added.
   */
  private static boolean hasMarker(
      TransactionDescription open, TopicPartition partition, ProducerState state) {
    boolean hadRecords =
        !WrittenPartitions.holdsOffsets(partition)
            && open.topicPartitions().stream().anyMatch(WrittenPartitions::holdsOffsets);
    return state.currentTransactionStartOffset().isEmpty()
        && (state.producerEpoch() > open.producerEpoch()
            || (state.producerEpoch() == open.producerEpoch()
                && hadRecords
                && WrittenPartitions.hasRecordsInItsEpoch(state)));
  }

  private boolean isCommit(
      Map<TopicPartition, ProducerState> marked,
      Map<TopicPartition, Node> leaders,
      Map<TopicPartition, ProducerState> states) {
    for (Map.Entry<TopicPartition, ProducerState> each : marked.entrySet()) {
      Node leader = requireNonNull(leaders.get(each.getKey()));
      Optional<ControlRecordType> marker =
          new MarkerReader(cluster, each.getKey(), leader).last(each.getValue());
      if (marker.isPresent()) {
        return marker.get() == ControlRecordType.COMMIT;
      }
    }
    // A shuffle's markers are deleted once read. A producer whose offsets were accepted commits
    // next.
    if (states.entrySet().stream()
        .filter(each -> WrittenPartitions.holdsOffsets(each.getKey()))
        .anyMatch(each -> each.getValue().currentTransactionStartOffset().isPresent())) {
      return true;
    }
    throw new KafkaException("Its markers in " + marked.keySet() + " cannot be read.");
  }

  private void commit(String transactionalId, TransactionDescription open, boolean raisesEpoch) {
    Node coordinator =
        cluster.brokers().stream()
            .filter(broker -> broker.id() == open.coordinatorId())
            .findFirst()
            .orElseThrow(() -> new KafkaException("Its coordinator has left the cluster."));
    EndTxnRequestData commit =
        new EndTxnRequestData()
            .setTransactionalId(transactionalId)
            .setProducerId(open.producerId())
            .setProducerEpoch((short) open.producerEpoch())
            .setCommitted(true);
    cluster.requests().send(coordinator, new EndTxnRequest.Builder(commit, raisesEpoch));
  }
}
