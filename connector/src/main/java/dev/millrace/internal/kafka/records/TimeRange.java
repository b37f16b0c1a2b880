package dev.millrace.internal.kafka.records;

import dev.millrace.internal.io.Backlog;
import dev.millrace.internal.io.Outputs;
import dev.millrace.internal.io.PartitionReader;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Applies a start or stop time that no offset stood for at the first start, because the partition
 * had nothing that recent. The read begins with the first record at or after the start time, and
 * ends before the first at or after the stop time.
 */
public final class TimeRange implements PartitionReader {
  /** How long after the stop time a record from before it may still be on its way. */
  public static final long GRACE_MILLIS = 2_000;

  private final PartitionReader reader;
  private final long stop;
  private final boolean live;
  private long start = Long.MIN_VALUE;
  private boolean ended;

  TimeRange(
      PartitionReader reader, KafkaIO.Read<?, ?> spec, @Nullable Instant watermark, boolean live) {
    this.reader = reader;
    this.live = live;
    Instant startTime = spec.getStartReadTime();
    if (startTime != null && (watermark == null || watermark.isBefore(startTime))) {
      start = startTime.getMillis();
    }
    Instant stopTime = spec.getStopReadTime();
    stop = stopTime == null ? Long.MAX_VALUE : stopTime.getMillis();
    ended = BoundedWindow.TIMESTAMP_MAX_VALUE.equals(watermark);
  }

  @Override
  public void read(ConsumerRecord<byte[], byte[]> record, Backlog backlog, Outputs outputs)
      throws Exception {
    ended |= record.timestamp() >= stop;
    if (!ended && record.timestamp() >= start) {
      start = Long.MIN_VALUE;
      reader.read(record, backlog, outputs);
    }
  }

  @Override
  public Instant watermark(Backlog backlog) {
    ended |=
        live && backlog.records() == 0 && backlog.checkedAt().getMillis() - GRACE_MILLIS >= stop;
    return ended ? BoundedWindow.TIMESTAMP_MAX_VALUE : reader.watermark(backlog);
  }

  @Override
  public void close() {
    reader.close();
  }
}
