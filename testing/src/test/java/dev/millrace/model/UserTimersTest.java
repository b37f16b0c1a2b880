package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerMap;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

/** A DoFn's timers, where they could be mistaken for the runner's own. */
class UserTimersTest {
  private final Pipeline pipeline = Runs.pipeline();

  @Test
  void aFamilyMayUseAnyTag() {
    Script script = new Script().add("<", 1, 5).add("millrace:window-end", 1, 5).end();
    Seen<String> fired = Seen.of(script.in(pipeline).apply(ParDo.of(new TagByKey())));

    pipeline.run();

    assertThat(fired.values()).containsExactlyInAnyOrder("<", "millrace:window-end");
  }

  @Test
  void aTimerInSynchronizedProcessingTimeWaitsForItsOffset() {
    Script script = new Script().add("a", 1, 5).clock(40_000).add("b", 1, 5).clock(40_000);
    Seen<String> fired = Seen.of(script.in(pipeline).apply(ParDo.of(new InAMinute())));

    Runs.play(pipeline).close();

    assertThat(fired.values()).containsExactly("a");
  }

  private static final class TagByKey extends DoFn<KV<String, Long>, String> {
    @TimerFamily("tags")
    private final TimerSpec tags = TimerSpecs.timerMap(TimeDomain.EVENT_TIME);

    @ProcessElement
    @RequiresTimeSortedInput
    public void set(@Element KV<String, Long> element, @TimerFamily("tags") TimerMap tags) {
      tags.set(element.getKey(), new Instant(10));
    }

    @OnTimerFamily("tags")
    public void fire(@TimerId String tag, OutputReceiver<String> out) {
      out.output(tag);
    }
  }

  private static final class InAMinute extends DoFn<KV<String, Long>, String> {
    @TimerId("later")
    private final TimerSpec later = TimerSpecs.timer(TimeDomain.SYNCHRONIZED_PROCESSING_TIME);

    @ProcessElement
    public void set(@TimerId("later") Timer later) {
      later.offset(Duration.standardMinutes(1)).setRelative();
    }

    @OnTimer("later")
    public void fire(@Key String key, OutputReceiver<String> out) {
      out.output(key);
    }
  }
}
