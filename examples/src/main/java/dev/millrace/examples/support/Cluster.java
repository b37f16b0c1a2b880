package dev.millrace.examples.support;

import dev.millrace.testing.Broker;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** One run's share of a Kafka cluster: the topics and the group whose names start with its id. */
public final class Cluster {
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(15);
  private static final Duration READ_TIMEOUT = Duration.ofMinutes(2);

  private final String bootstrapServers;
  private final String runId;

  public Cluster(String bootstrapServers, String runId) {
    this.bootstrapServers = bootstrapServers;
    this.runId = runId;
  }

  public String bootstrapServers() {
    return bootstrapServers;
  }

  /** Creates a topic of this run, unless another instance has, and returns its full name. */
  public String createTopic(String name, int partitions) {
    return createTopic(name, partitions, Map.of());
  }

  /** As {@link #createTopic(String, int)}, with settings of the topic. */
  public String createTopic(String name, int partitions, Map<String, String> settings) {
    String topic = runId + "-" + name;
    try {
      new Borrowed(bootstrapServers).createTopic(topic, partitions, settings);
      return topic;
    } catch (TopicExistsException made) {
      return topic;
    }
  }

  /** Writes the values, and returns once the broker has them all. */
  public <V> void write(
      String topic, List<V> values, Function<V, String> key, Serializer<V> serializer) {
    try (Producer<String, V> producer =
        new KafkaProducer<>(config(), new StringSerializer(), serializer)) {
      Deque<Future<RecordMetadata>> unconfirmed = new ArrayDeque<>();
      for (V value : values) {
        unconfirmed.add(producer.send(new ProducerRecord<>(topic, key.apply(value), value)));
        while (!unconfirmed.isEmpty() && unconfirmed.peek().isDone()) {
          await(unconfirmed.remove());
        }
      }
      unconfirmed.forEach(Cluster::await);
    }
  }

  /** Returns the committed values of a topic that is no longer written. */
  public <V> List<V> read(String topic, Deserializer<V> deserializer) {
    Map<String, Object> config = config();
    config.put("isolation.level", "read_committed");
    config.put("auto.offset.reset", "earliest");
    config.put("fetch.max.wait.ms", 50);
    try (KafkaConsumer<byte[], V> consumer =
            new KafkaConsumer<>(config, new ByteArrayDeserializer(), deserializer);
        KafkaConsumer<byte[], byte[]> uncommitted =
            new KafkaConsumer<>(
                config(), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(topic).stream()
              .map(partition -> new TopicPartition(topic, partition.partition()))
              .toList();
      consumer.assign(partitions);
      // The committed end would stop short of a last transaction whose marker is still on its way.
      Map<TopicPartition, Long> ends = uncommitted.endOffsets(partitions);
      List<V> values = new ArrayList<>();
      long start = System.nanoTime();
      while (ends.entrySet().stream().anyMatch(e -> consumer.position(e.getKey()) < e.getValue())) {
        if (System.nanoTime() - start > READ_TIMEOUT.toNanos()) {
          throw new KafkaException("The end of " + topic + " was not reached in " + READ_TIMEOUT);
        }
        consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
      }
      return values;
    }
  }

  void checkReachable() {
    try (Admin admin = admin()) {
      await(admin.describeCluster().clusterId());
    } catch (KafkaException e) {
      throw new UserError(
          "No Kafka broker answers at %s (%s). Check --bootstrapServers, or leave it out to have a broker started."
              .formatted(
                  bootstrapServers, Objects.requireNonNullElse(e.getCause(), e).getMessage()),
          e);
    }
  }

  /** Deletes the run's topics, the runner's among them, and its consumer group. */
  void deleteAll() {
    try (Admin admin = admin()) {
      List<String> topics =
          await(admin.listTopics().names()).stream().filter(t -> t.startsWith(runId)).toList();
      await(admin.deleteTopics(topics).all());
      List<String> groups =
          await(admin.listGroups().all()).stream()
              .map(GroupListing::groupId)
              .filter(group -> group.startsWith(runId))
              .toList();
      await(admin.deleteConsumerGroups(groups).all());
    } catch (KafkaException e) {
      throw new KafkaException(
          "delete what is left of the topics and groups named " + runId + "*. " + e.getMessage(),
          e);
    }
  }

  private Admin admin() {
    Map<String, Object> config = config();
    config.put("request.timeout.ms", (int) CONNECT_TIMEOUT.toMillis());
    config.put("default.api.timeout.ms", (int) CONNECT_TIMEOUT.toMillis());
    return Admin.create(config);
  }

  private Map<String, Object> config() {
    return new HashMap<>(Map.of("bootstrap.servers", bootstrapServers));
  }

  static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (ExecutionException e) {
      throw new KafkaException(e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private record Borrowed(String bootstrapServers) implements Broker {
    @Override
    public void close() {}
  }
}
