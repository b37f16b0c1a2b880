package dev.millrace.model;

import dev.millrace.internal.task.Watermarks;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.testing.TestStream.Event;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** Builds a TestStream of keyed numbers, with times in milliseconds. It need not end. */
final class Script {
  static final KvCoder<String, Long> CODER =
      KvCoder.of(NullableCoder.of(StringUtf8Coder.of()), VarLongCoder.of());

  private final List<Event<KV<String, Long>>> events = new ArrayList<>();

  Script add(@Nullable String key, long value, long time) {
    events.add(
        TestStream.ElementEvent.add(
            List.of(TimestampedValue.of(KV.of(key, value), new Instant(time)))));
    return this;
  }

  Script watermark(long time) {
    events.add(TestStream.WatermarkEvent.advanceTo(new Instant(time)));
    return this;
  }

  Script clock(long millis) {
    events.add(TestStream.ProcessingTimeEvent.advanceBy(Duration.millis(millis)));
    return this;
  }

  Script end() {
    return watermark(Watermarks.END);
  }

  PCollection<KV<String, Long>> in(Pipeline pipeline) {
    return in(pipeline, "Script");
  }

  PCollection<KV<String, Long>> in(Pipeline pipeline, String name) {
    return pipeline.apply(name, TestStream.fromRawEvents(CODER, List.copyOf(events)));
  }
}
