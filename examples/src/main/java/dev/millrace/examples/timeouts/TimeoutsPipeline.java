package dev.millrace.examples.timeouts;

import dev.millrace.examples.support.TextTopics;
import java.util.HashSet;
import java.util.Set;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** Says of each order whether it was paid in time. Its two events may arrive in either order. */
final class TimeoutsPipeline {
  static final Duration TIME_TO_PAY = Duration.standardMinutes(15);

  private TimeoutsPipeline() {}

  static void build(Pipeline pipeline, String servers, String events, String verdicts) {
    pipeline
        .apply("ReadEvents", TextTopics.read(servers, events).withoutMetadata())
        .apply("AwaitPayment", ParDo.of(new AwaitPayment()))
        .apply("WriteVerdicts", TextTopics.write(servers, verdicts));
  }

  /** An order's first event starts its clock. When that runs out, its state is cleared. */
  @SuppressWarnings("unused") // Beam reads the specs by reflection.
  static final class AwaitPayment extends DoFn<KV<String, String>, KV<String, String>> {
    @StateId("events")
    private final StateSpec<BagState<TimestampedValue<String>>> events =
        StateSpecs.bag(
            TimestampedValue.TimestampedValueCoder.of(NullableCoder.of(StringUtf8Coder.of())));

    @TimerId("deadline")
    private final TimerSpec deadline = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    @ProcessElement
    public void note(
        @Element KV<String, String> event,
        @Timestamp Instant time,
        @StateId("events") BagState<TimestampedValue<String>> events,
        @TimerId("deadline") Timer deadline) {
      events.add(TimestampedValue.of(event.getValue(), time));
      Instant first = time;
      for (TimestampedValue<String> seen : events.read()) {
        first = seen.getTimestamp().isBefore(first) ? seen.getTimestamp() : first;
      }
      deadline.set(first.plus(TIME_TO_PAY));
    }

    @OnTimer("deadline")
    public void judge(
        @Key String order,
        @Timestamp Instant deadline,
        @StateId("events") BagState<TimestampedValue<String>> events,
        OutputReceiver<KV<String, String>> out) {
      Set<String> inTime = new HashSet<>();
      for (TimestampedValue<String> seen : events.read()) {
        if (!seen.getTimestamp().isAfter(deadline)) {
          inTime.add(seen.getValue());
        }
      }
      events.clear();
      if (inTime.contains("placed")) {
        out.output(KV.of(order, inTime.contains("paid") ? "ship it" : "cancel it"));
      }
    }
  }
}
