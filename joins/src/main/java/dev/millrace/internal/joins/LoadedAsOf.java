package dev.millrace.internal.joins;

import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.TimestampPolicy;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The watermark of a table's partition: the last time on the wall clock as of which all its records
 * have been read. So it stays at the start of time during the load, and moves afterwards even if
 * the partition is idle, or is never read quite to its end.
 */
final class LoadedAsOf<K, V> extends TimestampPolicy<K, V> {
  /** The partition's last offset, as it was seen at some time. */
  private record Sighting(long lastOffset, Instant time) {}

  private Instant loadedAsOf;
  private @Nullable Sighting ahead;

  LoadedAsOf(Instant loadedAsOf) {
    this.loadedAsOf = loadedAsOf;
  }

  /** A record is stamped with the watermark before it, which it then holds until it is stored. */
  @Override
  public Instant getTimestampForRecord(PartitionContext partition, KafkaRecord<K, V> record) {
    Instant stamp = loadedAsOf;
    if (ahead == null) {
      long backlog = partition.getMessageBacklog();
      if (backlog > 0) {
        ahead = new Sighting(record.getOffset() + backlog, partition.getBacklogCheckTime());
      }
    } else if (record.getOffset() >= ahead.lastOffset) {
      raise(ahead.time);
      ahead = null;
    }
    return stamp;
  }

  @Override
  public Instant getWatermark(PartitionContext partition) {
    if (partition.getMessageBacklog() == 0) {
      raise(partition.getBacklogCheckTime());
    }
    return loadedAsOf;
  }

  private void raise(Instant time) {
    if (time.isAfter(loadedAsOf)) {
      loadedAsOf = time;
    }
  }
}
