package dev.millrace.benchmarks.jobs;

import java.util.Optional;
import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.TimestampPolicy;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.joda.time.Instant;

/** Event time for a partition whose record timestamps never fall. The wall clock plays no part. */
final class InOrderTimestamps extends TimestampPolicy<Long, Event> {
  private Instant latest;

  InOrderTimestamps(Optional<Instant> previousWatermark) {
    latest = previousWatermark.orElse(BoundedWindow.TIMESTAMP_MIN_VALUE);
  }

  @Override
  public Instant getTimestampForRecord(PartitionContext context, KafkaRecord<Long, Event> record) {
    latest = Instant.ofEpochMilli(record.getTimestamp());
    return latest;
  }

  @Override
  public Instant getWatermark(PartitionContext context) {
    return latest;
  }
}
