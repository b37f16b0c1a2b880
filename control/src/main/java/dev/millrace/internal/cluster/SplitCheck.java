package dev.millrace.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.plan.Layout;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.FinalizedVersionRange;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.internal.ControlRecordType;

/**
 * Finds a transaction that timed out before anyone could complete its {@linkplain UnrecordedCommits
 * unrecorded commit}. Nothing can mend that, so the application must not go on in silence.
 */
record SplitCheck(Cluster cluster, String applicationId, WrittenPartitions partitions) {
  /** Throws an {@link IllegalStateException} if the id's last transaction was split. */
  void check(String transactionalId, TransactionDescription last) {
    if (last.state() != TransactionState.COMPLETE_ABORT) {
      return;
    }
    Map<TopicPartition, Node> leaders = new HashMap<>();
    partitions
        .leaders()
        .forEach((partition, leader) -> leader.ifPresent(node -> leaders.put(partition, node)));
    Map<TopicPartition, ProducerState> states =
        WrittenPartitions.statesOf(cluster, last.producerId(), leaders.keySet());
    // A producer that the control topic does not know is from before a reset.
    if (!states.containsKey(new TopicPartition(Layout.controlTopic(applicationId), 0))
        || !eachEndHasItsOwnEpoch()) {
      return;
    }
    states.values().removeIf(state -> state.producerEpoch() != last.producerEpoch());
    // The transaction may have ended before the cluster changed its protocol.
    if (states.values().stream().anyMatch(WrittenPartitions::hasRecordsInItsEpoch)) {
      return;
    }
    Set<String> committed = new TreeSet<>();
    Set<String> aborted = new TreeSet<>();
    states.forEach(
        (partition, state) -> {
          Node leader = requireNonNull(leaders.get(partition));
          Set<ControlRecordType> markers =
              new MarkerReader(cluster, partition, leader).ofLastEpoch(state);
          if (!markers.isEmpty()) {
            (markers.contains(ControlRecordType.COMMIT) ? committed : aborted)
                .add(partition.toString());
          }
        });
    if (!committed.isEmpty() && !aborted.isEmpty()) {
      throw new IllegalStateException(
          ("Kafka has committed the last transaction of %s in %s, and aborted it in %s. To go on"
                  + " would repeat or lose its results. Run dev.millrace.Reset to start afresh, or"
                  + " accept that by calling Admin.forceTerminateTransaction with that id. See"
                  + " \"A split transaction\" in docs/operations.md.")
              .formatted(transactionalId, committed, aborted));
    }
  }

  /** Under the older protocol, such a commit marker may belong to the transaction before. */
  private boolean eachEndHasItsOwnEpoch() {
    FinalizedVersionRange protocol =
        Cluster.await(cluster.admin().describeFeatures().featureMetadata())
            .finalizedFeatures()
            .get("transaction.version");
    return protocol != null && protocol.maxVersionLevel() >= MarkerRepair.PROTOCOL_WITH_EPOCH_BUMP;
  }
}
