package dev.millrace.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Writes an instance's heartbeats to the control topic, and reads everyone's from now on. All have
 * one key, so compaction leaves one. Not thread-safe.
 */
public final class HeartbeatChannel implements AutoCloseable {
  private static final String KEY = "heartbeat";

  private final TopicPartition partition;
  private final Consumer<String, byte[]> consumer;
  private final Producer<byte[], byte[]> producer;
  private Future<?> sent = CompletableFuture.completedFuture(null);

  public HeartbeatChannel(ControlTopic topic) {
    partition = topic.partition();
    // The transaction of an instance that has crashed must not hide the others' heartbeats.
    consumer = topic.consumer(IsolationLevel.READ_UNCOMMITTED, new StringDeserializer());
    try {
      consumer.assign(List.of(partition));
      consumer.seekToEnd(List.of(partition));
      producer = topic.producer(Map.of());
    } catch (RuntimeException e) {
      Utils.closeQuietly(consumer, "the consumer of heartbeats");
      throw e;
    }
  }

  /** Sends a heartbeat, unless the last is still on its way. */
  public void send(Heartbeat heartbeat) {
    if (sent.isDone()) {
      sent =
          producer.send(
              new ProducerRecord<>(
                  partition.topic(),
                  partition.partition(),
                  KEY.getBytes(UTF_8),
                  heartbeat.encode()));
    }
  }

  /** Returns the heartbeats that arrive within the time, in the order of the log. */
  public List<Heartbeat> poll(Duration time) {
    List<Heartbeat> heartbeats = new ArrayList<>();
    for (ConsumerRecord<String, byte[]> record : consumer.poll(time)) {
      if (KEY.equals(record.key()) && record.value() != null) {
        Heartbeat.decode(record.value()).ifPresent(heartbeats::add);
      }
    }
    return heartbeats;
  }

  @Override
  public void close() {
    try {
      producer.close(Duration.ofMillis(100));
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }
}
