package dev.millrace.testing.support;

import dev.millrace.testing.internal.broker.TopicCreator;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Creates, fills and reads a broker's topics. Reads are read_committed, from the beginning. */
public record Topics(String bootstrapServers) {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** Returns the helpers for the {@link SharedBroker}. */
  public static Topics shared() {
    return new Topics(SharedBroker.bootstrapServers());
  }

  /** Returns a name for a topic or an application that no other test uses. */
  public static String uniqueName(String prefix) {
    return prefix + "-" + UUID.randomUUID().toString().substring(0, 8);
  }

  /** Creates a topic with a unique name that it returns. Old timestamps do not expire in it. */
  public String create(String prefix, int partitions) {
    String name = uniqueName(prefix);
    try (Admin admin = admin()) {
      TopicCreator.create(admin, name, partitions, Map.of("retention.ms", "-1"));
    }
    return name;
  }

  public Admin admin() {
    return Admin.create(Map.of("bootstrap.servers", bootstrapServers));
  }

  /** Sends the records, and returns once the broker has them all. */
  public <K, V> void produce(
      Serializer<K> keys, Serializer<V> values, Iterable<ProducerRecord<K, V>> records) {
    AtomicReference<Exception> failure = new AtomicReference<>();
    Map<String, Object> config = Map.of("bootstrap.servers", bootstrapServers);
    try (Producer<K, V> producer = new KafkaProducer<>(config, keys, values)) {
      for (ProducerRecord<K, V> record : records) {
        producer.send(record, (metadata, e) -> failure.compareAndSet(null, e));
      }
    }
    if (failure.get() != null) {
      throw new AssertionError("A record was not written", failure.get());
    }
  }

  public void produce(Iterable<ProducerRecord<String, String>> records) {
    produce(new StringSerializer(), new StringSerializer(), records);
  }

  /** Reads until the records so far satisfy {@code done}, and fails at the deadline. */
  public <K, V> List<ConsumerRecord<K, V>> consumeUntil(
      String topic,
      Deserializer<K> keys,
      Deserializer<V> values,
      Predicate<List<ConsumerRecord<K, V>>> done,
      Duration deadline) {
    try (KafkaConsumer<K, V> consumer = open(topic, keys, values)) {
      return poll(consumer, done, deadline);
    }
  }

  /** Reads at least {@code count} records, and fails at the deadline. */
  public <K, V> List<ConsumerRecord<K, V>> consume(
      String topic, Deserializer<K> keys, Deserializer<V> values, int count, Duration deadline) {
    return consumeUntil(topic, keys, values, records -> records.size() >= count, deadline);
  }

  public List<ConsumerRecord<String, String>> consume(String topic, int count) {
    return consume(topic, new StringDeserializer(), new StringDeserializer(), count, PATIENCE);
  }

  /** Reads all that was written so far, waiting for transactions that are still open to end. */
  public <K, V> List<ConsumerRecord<K, V>> readAll(
      String topic, Deserializer<K> keys, Deserializer<V> values) {
    try (KafkaConsumer<K, V> consumer = open(topic, keys, values)) {
      Map<TopicPartition, Long> ends = highWatermarks(consumer.assignment());
      return poll(
          consumer,
          records -> ends.keySet().stream().allMatch(p -> consumer.position(p) >= ends.get(p)),
          PATIENCE);
    }
  }

  public List<ConsumerRecord<String, String>> readAll(String topic) {
    return readAll(topic, new StringDeserializer(), new StringDeserializer());
  }

  /**
   * A read_committed consumer's own end offsets stop short of a commit whose marker is on its way.
   */
  private Map<TopicPartition, Long> highWatermarks(Set<TopicPartition> partitions) {
    Map<String, Object> config = Map.of("bootstrap.servers", bootstrapServers);
    try (KafkaConsumer<byte[], byte[]> uncommitted =
        new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      return uncommitted.endOffsets(partitions);
    }
  }

  private <K, V> KafkaConsumer<K, V> open(
      String topic, Deserializer<K> keys, Deserializer<V> values) {
    Map<String, Object> config =
        Map.of(
            "bootstrap.servers",
            bootstrapServers,
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest",
            "allow.auto.create.topics",
            false,
            "fetch.max.wait.ms",
            50);
    KafkaConsumer<K, V> consumer = new KafkaConsumer<>(config, keys, values);
    List<PartitionInfo> partitions = consumer.partitionsFor(topic);
    if (partitions.isEmpty()) {
      consumer.close();
      throw new AssertionError("There is no topic " + topic);
    }
    consumer.assign(
        partitions.stream().map(p -> new TopicPartition(topic, p.partition())).toList());
    return consumer;
  }

  private static <K, V> List<ConsumerRecord<K, V>> poll(
      KafkaConsumer<K, V> consumer, Predicate<List<ConsumerRecord<K, V>>> done, Duration deadline) {
    List<ConsumerRecord<K, V>> records = new ArrayList<>();
    long start = System.nanoTime();
    while (!done.test(records)) {
      if (System.nanoTime() - start > deadline.toNanos()) {
        throw new AssertionError(
            "Still waiting on %s after %s, with %d records read. The last values: %s"
                .formatted(
                    consumer.assignment(),
                    deadline,
                    records.size(),
                    records.stream()
                        .skip(Math.max(0, records.size() - 20))
                        .map(ConsumerRecord::value)
                        .toList()));
      }
      consumer.poll(Duration.ofMillis(50)).forEach(records::add);
    }
    return records;
  }
}
