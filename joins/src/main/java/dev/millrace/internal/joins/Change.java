package dev.millrace.internal.joins;

import org.jspecify.annotations.Nullable;

/**
 * One record of a table.
 *
 * @param partition the record's partition, which like its offset is 0 unless it is from a topic
 * @param value the key's new value, or null if the key is deleted
 */
public record Change<V>(long time, int partition, long offset, @Nullable V value) {
  /**
   * Returns whether this change, which has arrived after the other, takes its place. Beam promises
   * no order, so the offsets decide. A later time wins over them, since a topic that is made again
   * starts at offset 0.
   */
  boolean replaces(Change<V> other) {
    return (partition == other.partition && offset != other.offset)
        ? offset > other.offset || time > other.time
        : time >= other.time;
  }
}
