package dev.millrace.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.TaskProgress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes an application's control topic. Tasks write their progress in transactions. The
 * manifest and the drain request are written outside any, so that a start can read them at once,
 * past the open transaction of an instance that has crashed.
 */
public final class ControlTopic {
  private final TopicPartition partition;
  private final Map<String, Object> consumerSettings;
  private final Map<String, Object> producerSettings;

  /** The settings need only say how to reach the cluster. */
  public ControlTopic(
      String applicationId,
      Map<String, Object> consumerSettings,
      Map<String, Object> producerSettings) {
    this.partition = new TopicPartition(Layout.controlTopic(applicationId), 0);
    this.consumerSettings = consumerSettings;
    this.producerSettings = producerSettings;
  }

  public TopicPartition partition() {
    return partition;
  }

  /**
   * Opens a reader. One that reads uncommitted records is right about all but the progress of
   * tasks.
   */
  public ControlReader open(IsolationLevel isolation) {
    return new ControlReader(consumer(isolation, new StringDeserializer()), partition);
  }

  /** Makes a consumer that belongs to no group, for any of the application's own topics. */
  public <K> Consumer<K, byte[]> consumer(IsolationLevel isolation, Deserializer<K> keys) {
    return consumer(isolation, keys, Map.of());
  }

  /** Makes the same consumer with further settings. */
  public <K> Consumer<K, byte[]> consumer(
      IsolationLevel isolation, Deserializer<K> keys, Map<String, Object> tuning) {
    Map<String, Object> settings = Cluster.withShortRequests(consumerSettings);
    settings.remove(ConsumerConfig.GROUP_ID_CONFIG);
    settings.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
    settings.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, isolation.toString());
    settings.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    settings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    settings.put(ConsumerConfig.FETCH_MIN_BYTES_CONFIG, 1);
    settings.put(ConsumerConfig.RETRY_BACKOFF_MS_CONFIG, 10);
    settings.put(ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
    settings.putAll(tuning);
    return new KafkaConsumer<>(settings, keys, new ByteArrayDeserializer());
  }

  /**
   * Proposes a manifest. To learn whether the proposal won, read up to the offset that is returned.
   */
  public long propose(Manifest manifest) {
    Proposal proposal = new Proposal(manifest);
    return write(proposal.newKey(), proposal.encode());
  }

  /** Asks every instance, now and at any later start, to drain. */
  public void requestDrain() {
    write(ControlState.DRAIN_KEY, new byte[] {ControlState.DRAIN_VERSION});
  }

  /** Notes the ids of the application's topics, by name. */
  public void noteTopics(Map<String, String> ids) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    ids.forEach(
        (name, id) ->
            records.add(
                record(
                    (ControlState.TOPIC_PREFIX + name).getBytes(UTF_8),
                    new ByteWriter()
                        .u8(ControlState.TOPIC_VERSION)
                        .raw(id.getBytes(UTF_8))
                        .toArray())));
    send(records);
  }

  /** Deletes the progress of tasks. */
  public void forget(List<TaskProgress> tasks) {
    send(tasks.stream().map(task -> record(task.key(), null)).toList());
  }

  private long write(String key, byte[] value) {
    return send(List.of(record(key.getBytes(UTF_8), value)));
  }

  private ProducerRecord<byte[], byte[]> record(byte[] key, byte @Nullable [] value) {
    return new ProducerRecord<>(partition.topic(), partition.partition(), key, value);
  }

  /** Writes outside any transaction, and returns the offset after the last record. */
  public long send(List<ProducerRecord<byte[], byte[]>> records) {
    if (records.isEmpty()) {
      return 0;
    }
    Producer<byte[], byte[]> producer = producer(Map.of());
    try {
      long end = 0;
      for (Future<RecordMetadata> sent : records.stream().map(producer::send).toList()) {
        end = Cluster.await(sent).offset() + 1;
      }
      return end;
    } finally {
      producer.close(Duration.ofSeconds(1));
    }
  }

  /** Makes a producer for the application's own topics, which writes outside any transaction. */
  public Producer<byte[], byte[]> producer(Map<String, Object> tuning) {
    int timeout = (int) Cluster.TIMEOUT.toMillis();
    Map<String, Object> settings = Cluster.withShortRequests(producerSettings);
    settings.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
    settings.put(ProducerConfig.ACKS_CONFIG, "all");
    // A repeat of the winning proposal would take its place behind the others after compaction.
    settings.put(ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, true);
    // The broker's limit applies after compression, and the producer's before it.
    settings.put(ProducerConfig.COMPRESSION_TYPE_CONFIG, "gzip");
    settings.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, 32 << 20);
    settings.put(ProducerConfig.LINGER_MS_CONFIG, 0);
    settings.put(ProducerConfig.RETRY_BACKOFF_MS_CONFIG, 10);
    settings.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, timeout);
    settings.put(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, timeout);
    settings.put(ProducerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
    settings.putAll(tuning);
    return new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }
}
