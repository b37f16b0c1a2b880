package dev.millrace.lifecycle;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.cluster.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.requests.AddPartitionsToTxnRequest;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.common.requests.WriteTxnMarkersRequest;
import org.apache.kafka.common.requests.WriteTxnMarkersRequest.TxnMarkerEntry;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The transaction of a stream thread that is about to commit. It has written {@code k=PARTITION} to
 * both partitions of the output, and has read the first record of the input.
 */
final class OpenCommit implements AutoCloseable {
  final String id;
  final Producer<String, String> producer;

  private final App app;
  private final Cluster cluster;

  OpenCommit(App app, Cluster cluster) {
    this.app = app;
    this.cluster = cluster;
    id = newId(app);
    producer = begin(app, id);
    for (int partition = 0; partition < 2; partition++) {
      Cluster.await(
          producer.send(new ProducerRecord<>(app.output(), partition, "k", "" + partition)));
    }
    sendOffset(1);
  }

  @SuppressWarnings("removal") // A group with no members gives no metadata of its own.
  void sendOffset(long offset) {
    producer.sendOffsetsToTransaction(
        Map.of(new TopicPartition(app.input(), 0), new OffsetAndMetadata(offset)),
        new ConsumerGroupMetadata(app.id()));
  }

  void addWithNoRecord(TopicPartition partition) {
    TransactionDescription open = describe();
    cluster
        .requests()
        .send(
            cluster.brokers().iterator().next(),
            AddPartitionsToTxnRequest.Builder.forClient(
                id, open.producerId(), (short) open.producerEpoch(), List.of(partition)));
  }

  static String newId(App app) {
    return app.id() + "-" + UUID.randomUUID() + "-1";
  }

  /** Begins a transaction that the broker would not abort before a test has given up. */
  static Producer<String, String> begin(App app, String id) {
    Producer<String, String> producer =
        new KafkaProducer<>(
            Map.of(
                "bootstrap.servers",
                app.servers(),
                "transactional.id",
                id,
                "transaction.timeout.ms",
                600_000),
            new StringSerializer(),
            new StringSerializer());
    producer.initTransactions();
    producer.beginTransaction();
    return producer;
  }

  TransactionDescription describe() {
    return Cluster.await(cluster.admin().describeTransactions(List.of(id)).description(id));
  }

  /** Writes what a broker does that acts on a decision which no other replica has. */
  void markFirstPartition(TransactionResult result) {
    TransactionDescription open = describe();
    boolean raisesEpoch =
        Cluster.await(cluster.admin().describeFeatures().featureMetadata())
            .finalizedFeatures()
            .containsKey("transaction.version");
    TxnMarkerEntry marker =
        new TxnMarkerEntry(
            open.producerId(),
            (short) (open.producerEpoch() + (raisesEpoch ? 1 : 0)),
            0,
            result,
            List.of(new TopicPartition(app.output(), 0)),
            (short) (raisesEpoch ? 2 : 1));
    Node leader =
        requireNonNull(cluster.describe(List.of(app.output())).get(app.output()))
            .partitions()
            .get(0)
            .leader();
    cluster.requests().send(leader, new WriteTxnMarkersRequest.Builder(List.of(marker)));
  }

  /** Ends the producer as a crash does, with no abort. */
  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
