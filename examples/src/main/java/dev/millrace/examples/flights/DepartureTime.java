package dev.millrace.examples.flights;

import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.TimestampPolicy;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.joda.time.Instant;

/**
 * A flight's event time is its departure.
 *
 * <p>The rows of a file come in any order, so no day is complete before its feeds end. The
 * watermark therefore stays put, and {@code --stopAtEnd} moves it to the end of time after the last
 * record. A live feed would bound its disorder with {@code CustomTimestampPolicyWithLimitedDelay}.
 */
final class DepartureTime extends TimestampPolicy<String, Flight> {
  @Override
  public Instant getTimestampForRecord(
      PartitionContext context, KafkaRecord<String, Flight> record) {
    return Instant.ofEpochMilli(record.getKV().getValue().getDeparture().toEpochMilli());
  }

  @Override
  public Instant getWatermark(PartitionContext context) {
    return BoundedWindow.TIMESTAMP_MIN_VALUE;
  }
}
