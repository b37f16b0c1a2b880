package dev.millrace.internal.instance;

import dev.millrace.internal.status.Monitor;
import dev.millrace.internal.status.WorkProgress;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateRestoreListener;
import org.jspecify.annotations.Nullable;

/** Shows the changelogs that Kafka Streams is restoring as one piece of work. */
final class RestoreProgress implements StateRestoreListener, AutoCloseable {
  private record Range(long start, long end) {}

  private final Monitor monitor;
  private final Map<TopicPartition, Range> left = new HashMap<>();
  private @Nullable WorkProgress shown;
  private long done;

  RestoreProgress(Monitor monitor) {
    this.monitor = monitor;
  }

  @Override
  public synchronized void onRestoreStart(
      TopicPartition partition, String store, long start, long end) {
    if (end > start) {
      left.put(partition, new Range(start, end));
      show();
    }
  }

  @Override
  public synchronized void onBatchRestored(
      TopicPartition partition, String store, long offset, long records) {
    advance(partition, offset);
    show();
  }

  @Override
  public synchronized void onRestoreEnd(TopicPartition partition, String store, long records) {
    advance(partition, Long.MAX_VALUE);
    onRestoreSuspended(partition, store, records);
  }

  @Override
  public synchronized void onRestoreSuspended(
      TopicPartition partition, String store, long records) {
    left.remove(partition);
    show();
  }

  /** Progress is counted in offsets, since nothing tells how many records compaction has left. */
  private void advance(TopicPartition partition, long offset) {
    Range range = left.get(partition);
    if (range != null && offset > range.start()) {
      long reached = Math.min(offset, range.end());
      done += reached - range.start();
      left.put(partition, new Range(reached, range.end()));
    }
  }

  private void show() {
    if (left.isEmpty()) {
      close();
      return;
    }
    if (shown == null) {
      shown = monitor.begin("Restoring state from Kafka", "offsets");
    }
    shown.update(
        done, done + left.values().stream().mapToLong(range -> range.end() - range.start()).sum());
  }

  /** Shows nothing until the next restore begins. */
  @Override
  public synchronized void close() {
    if (shown != null) {
      shown.close();
      shown = null;
    }
    left.clear();
    done = 0;
  }
}
