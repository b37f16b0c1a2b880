package dev.millrace.internal.rewrite;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.function.DoubleConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Works out how far a read has come, from its offsets, since compaction leaves gaps in them. */
public final class ReadProgress {
  private static final int RECORDS_FOR_A_REPORT = 1000;

  private final Map<TopicPartition, Long> positions;
  private final long total;
  private final DoubleConsumer listener;
  private long passed;
  private long records;

  /** The listener now and then hears the share that has been read, from 0 to 1. */
  public ReadProgress(
      Map<TopicPartition, Long> from, Map<TopicPartition, Long> to, DoubleConsumer listener) {
    this.positions = new HashMap<>(from);
    this.total = span(from, to);
    this.listener = listener;
  }

  /** Counts the offsets that a read of the partitions in {@code from} passes. */
  static long span(Map<TopicPartition, Long> from, Map<TopicPartition, Long> to) {
    return from.entrySet().stream()
        .mapToLong(start -> Math.max(0, to.getOrDefault(start.getKey(), 0L) - start.getValue()))
        .sum();
  }

  public void note(ConsumerRecord<?, ?> record) {
    if (++records % RECORDS_FOR_A_REPORT == 0) {
      Long last =
          positions.put(new TopicPartition(record.topic(), record.partition()), record.offset());
      passed += record.offset() - requireNonNull(last);
      listener.accept((double) passed / total);
    }
  }
}
