package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.GenerateSequence;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.transforms.windowing.AfterProcessingTime;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Processing time, where it meets the watermark. */
class ClockTest {
  private final Pipeline pipeline = Runs.pipeline();

  @Test
  @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void timersThatLoopWithTheClockDoNotKeepAPipelineFromEnding() {
    Seen<Long> ended =
        Seen.of(
            pipeline
                .apply(GenerateSequence.from(0).to(500))
                .apply(WithKeys.<Long, Long>of(key -> key).withKeyType(TypeDescriptors.longs()))
                .apply(ParDo.of(new Heartbeat())));

    pipeline.run();

    assertThat(ended.values()).hasSize(500).doesNotHaveDuplicates();
  }

  @Test
  void anEarlyTriggerGoesOnAfterOneOfItsInputsHasClosedTheWindow() {
    PCollection<KV<String, Long>> closed =
        earlySums(new Script().add("a", 1, 5).watermark(10).in(pipeline, "Closed"));
    PCollection<KV<String, Long>> open =
        earlySums(new Script().add("a", 2, 5).clock(5).clock(60_000).in(pipeline, "Open"));
    Seen<KV<String, Long>> total =
        Seen.of(
            PCollectionList.of(closed)
                .and(open)
                .apply(Flatten.pCollections())
                .apply(Sum.longsPerKey()));

    Runs.play(pipeline).close();

    assertThat(total.values().stream().mapToLong(KV::getValue).sum()).isEqualTo(3);
  }

  private static PCollection<KV<String, Long>> earlySums(PCollection<KV<String, Long>> input) {
    return input
        .apply(
            Runs.<KV<String, Long>>fixed(10)
                .triggering(
                    AfterWatermark.pastEndOfWindow()
                        .withEarlyFirings(AfterProcessingTime.pastFirstElementInPane()))
                .withAllowedLateness(Duration.ZERO)
                .discardingFiredPanes())
        .apply(Sum.longsPerKey());
  }

  /** With many keys, some timer is due whenever a bundle starts. */
  private static final class Heartbeat extends DoFn<KV<Long, Long>, Long> {
    @TimerId("beat")
    private final TimerSpec beat = TimerSpecs.timer(TimeDomain.PROCESSING_TIME);

    @ProcessElement
    public void start(@TimerId("beat") Timer beat) {
      again(beat);
    }

    @OnTimer("beat")
    public void again(@TimerId("beat") Timer beat) {
      beat.offset(Duration.millis(1)).setRelative();
    }

    @OnWindowExpiration
    public void end(@Key Long key, OutputReceiver<Long> out) {
      out.output(key);
    }
  }
}
