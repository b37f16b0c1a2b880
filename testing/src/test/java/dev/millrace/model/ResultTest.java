package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceOptions;
import dev.millrace.testing.internal.driver.DriverRun;
import dev.millrace.testing.internal.driver.ManualClock;
import java.util.List;
import java.util.Set;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.metrics.DelegatingHistogram;
import org.apache.beam.sdk.metrics.DistributionResult;
import org.apache.beam.sdk.metrics.GaugeResult;
import org.apache.beam.sdk.metrics.Histogram;
import org.apache.beam.sdk.metrics.MetricName;
import org.apache.beam.sdk.metrics.MetricQueryResults;
import org.apache.beam.sdk.metrics.MetricResult;
import org.apache.beam.sdk.metrics.Metrics;
import org.apache.beam.sdk.metrics.MetricsFilter;
import org.apache.beam.sdk.metrics.StringSetResult;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableBiFunction;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.util.HistogramData;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.junit.jupiter.api.Test;

class ResultTest {
  private static final HistogramData.BucketType BUCKETS = HistogramData.LinearBuckets.of(0, 1, 10);

  private final Pipeline pipeline = Runs.pipeline();

  @Test
  void anEmptyPipelineIsDone() {
    assertThat(pipeline.run().getState()).isEqualTo(PipelineResult.State.DONE);
  }

  @Test
  void aFalsePAssertFailsAndNamesTheComputedValue() {
    PAssert.thatSingleton(pipeline.apply(Create.of(1200, 34)).apply(Sum.integersGlobally()))
        .isEqualTo(7);

    assertThatThrownBy(pipeline::run)
        .hasCauseInstanceOf(AssertionError.class)
        .hasMessageContaining("1234");
  }

  @Test
  void aFailureHasTheUsersExceptionAsItsCauseAndNamesTheStep() {
    pipeline
        .apply(Create.of("1", "one"))
        .apply("Swallow", ParDo.of(new Swallow()))
        .apply("Parse", MapElements.into(TypeDescriptors.longs()).via(Long::parseLong));

    assertThatThrownBy(pipeline::run)
        .isInstanceOf(Pipeline.PipelineExecutionException.class)
        .hasMessageContaining("'Parse")
        .hasCauseExactlyInstanceOf(NumberFormatException.class);
  }

  @Test
  void aFailingCombineFnNamesItsStepOnEitherSideOfTheShuffle() {
    for (Branch.Windows windows : List.of(Branch.Windows.FIXED, Branch.Windows.SESSIONS)) {
      Pipeline failing = Runs.pipeline();
      new Script()
          .add("a", 1, 0)
          .add("a", Long.MAX_VALUE, 0)
          .end()
          .in(failing)
          .apply(Window.into(windows.fn()))
          .apply(
              "Add",
              Combine.<String, Long>perKey(
                  (SerializableBiFunction<Long, Long, Long>) Math::addExact));

      assertThatThrownBy(failing::run)
          .hasMessageContaining("'Add")
          .hasCauseExactlyInstanceOf(ArithmeticException.class);
    }
  }

  @Test
  void everyKindOfMetricAddsUpOverBundles() {
    Script script = new Script().add("a", 1, 0).add("b", 5, 0).end();
    script.in(pipeline).apply("Measure", ParDo.of(new Measure()));

    MetricQueryResults metrics =
        pipeline.run().metrics().queryMetrics(MetricsFilter.builder().addStep("Measure").build());

    assertThat(both(metrics.getCounters())).containsOnly(6L);
    assertThat(both(metrics.getDistributions()))
        .containsOnly(DistributionResult.create(6, 2, 1, 5));
    assertThat(both(metrics.getGauges())).map(GaugeResult::getValue).containsOnly(5L);
    assertThat(both(metrics.getStringSets()))
        .map(StringSetResult::getStringSet)
        .containsOnly(Set.of("a", "b"));
    assertThat(both(metrics.getBoundedTries()))
        .map(trie -> trie.getResult().size())
        .containsOnly(2);
    assertThat(both(metrics.getHistograms()))
        .map(counts -> List.of(counts.getTotalCount(), counts.getCount(1), counts.getCount(5)))
        .containsOnly(List.of(2L, 1L, 1L));
  }

  private static <T> List<T> both(Iterable<MetricResult<T>> results) {
    assertThat(results).hasSize(1);
    MetricResult<T> result = results.iterator().next();
    return List.of(result.getAttempted(), result.getCommitted());
  }

  @Test
  void whatAFailedBundleCountedIsAttemptedAndNotCommitted() {
    new Script()
        .add("one", 3, 0)
        .in(pipeline)
        .apply(ParDo.of(new Measure()))
        .apply(MapElements.into(TypeDescriptors.longs()).via(Long::parseLong));
    ManualClock clock = new ManualClock(0);
    MillraceOptions options = pipeline.getOptions().as(MillraceOptions.class);
    DriverRun run = new DriverRun(Runs.plan(pipeline), options, clock);
    try (run) {
      assertThatThrownBy(() -> run.playScripts(clock)).hasMessageContaining("one");
    }

    assertThat(both(run.host().metrics().allMetrics().getCounters())).containsExactly(3L, 0L);
  }

  @Test
  void aDrainFiresWhatIsOpenAndSaysSo() {
    PCollection<KV<String, Long>> input =
        new Script().add("a", 1, 5).add("a", 2, 25).watermark(15).in(pipeline);
    List<Seen<?>> outputs =
        List.of(
            Seen.of(input.apply(Runs.fixed(10)).apply(Sum.longsPerKey())),
            Seen.of(
                input.apply(Window.into(Branch.Windows.SESSIONS.fn())).apply(Sum.longsPerKey())));

    try (DriverRun run = Runs.play(pipeline)) {
      run.host().drain();
      run.runToEnd();
      assertThat(Runs.rows(run)).isEmpty();
    }

    for (Seen<?> seen : outputs) {
      assertThat(seen.elements())
          .map(pane -> Seen.text(pane.getValue()) + " " + pane.causedByDrain())
          .containsExactly("a=1 NORMAL", "a=2 CAUSED_BY_DRAIN");
    }
  }

  private static final class Measure extends DoFn<KV<String, Long>, String> {
    private final Histogram histogram =
        new DelegatingHistogram(MetricName.named("test", "histogram"), BUCKETS, false);

    @ProcessElement
    public void measure(@Element KV<String, Long> pair, OutputReceiver<String> out) {
      Metrics.counter("test", "counter").inc(pair.getValue());
      Metrics.distribution("test", "distribution").update(pair.getValue());
      Metrics.gauge("test", "gauge").set(pair.getValue());
      Metrics.stringSet("test", "set").add(pair.getKey());
      Metrics.boundedTrie("test", "trie").add("root", pair.getKey());
      histogram.update(pair.getValue().doubleValue());
      out.output(pair.getKey());
    }
  }

  /** Catches what the steps behind it throw, which must not hide their failure. */
  private static final class Swallow extends DoFn<String, String> {
    @ProcessElement
    public void pass(@Element String text, OutputReceiver<String> out) {
      try {
        out.output(text);
      } catch (RuntimeException e) {
        Metrics.counter("test", "swallowed").inc();
      }
    }
  }
}
