package dev.millrace.examples.support;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** A plain Kafka client beside a pipeline: it writes the input, and reads one output topic. */
public final class TextClient implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);

  private final Producer<String, String> producer;
  private final Consumer<String, String> consumer;

  /** Reads what is written to {@code output}, a topic of one partition, from now on. */
  TextClient(String servers, String output) {
    producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", servers), new StringSerializer(), new StringSerializer());
    consumer =
        new KafkaConsumer<>(
            Map.of("bootstrap.servers", servers, "isolation.level", "read_committed"),
            new StringDeserializer(),
            new StringDeserializer());
    TopicPartition partition = new TopicPartition(output, 0);
    consumer.assign(List.of(partition));
    consumer.position(partition);
  }

  /** Writes a record in the background. */
  public Future<RecordMetadata> send(
      String topic, Instant time, String key, @Nullable String value) {
    return producer.send(new ProducerRecord<>(topic, null, time.toEpochMilli(), key, value));
  }

  /** Returns the results that have been committed, as lines, waiting a moment for some. */
  public synchronized List<String> poll() {
    List<String> lines = new ArrayList<>();
    consumer
        .poll(POLL)
        .forEach(record -> lines.add(Terminal.printable(record.key() + ": " + record.value())));
    return lines;
  }

  @Override
  public synchronized void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    producer.close(Duration.ZERO);
  }
}
