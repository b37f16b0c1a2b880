package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.task.Watermarks;
import java.util.Collection;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.metrics.MetricResults;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.windowing.CalendarWindows;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.MergeOverlappingIntervalWindows;
import org.apache.beam.sdk.transforms.windowing.PaneInfo;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.TimestampCombiner;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.transforms.windowing.WindowMappingFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.joda.time.DateTime;
import org.joda.time.DateTimeZone;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class WindowsTest {
  private static final long LAST = GlobalWindow.INSTANCE.maxTimestamp().getMillis();

  private final Pipeline pipeline = Runs.pipeline();

  @Test
  void calendarWindowsFollowTheMonthsOfTheirTimeZone() {
    DateTimeZone tokyo = DateTimeZone.forID("Asia/Tokyo");
    long february = new DateTime(2024, 2, 1, 0, 0, tokyo).getMillis();
    long march = new DateTime(2024, 3, 1, 0, 0, tokyo).getMillis();
    long april = new DateTime(2024, 4, 1, 0, 0, tokyo).getMillis();
    Script script = new Script().add("a", 1, february).add("a", 2, march - 1).add("a", 4, march);
    Seen<KV<String, Long>> sums =
        Seen.of(
            script
                .end()
                .in(pipeline)
                .apply(
                    Window.into(
                        CalendarWindows.months(1).withTimeZone(tokyo).withStartingMonth(2024, 1)))
                .apply(Sum.longsPerKey()));

    pipeline.run();

    assertThat(sums.inWindows())
        .containsExactly("a=3 in " + february + ".." + march, "a=4 in " + march + ".." + april);
  }

  @Test
  void sessionsWithNoGapGroupTheElementsOfOneInstant() {
    Script script = new Script();
    for (int each = 0; each < 10; each++) {
      script.add("a", 1, 5);
    }
    Seen<?> sums =
        Seen.of(
            script
                .end()
                .in(pipeline)
                .apply(
                    Window.<KV<String, Long>>into(Sessions.withGapDuration(Duration.ZERO))
                        .withTimestampCombiner(TimestampCombiner.EARLIEST))
                .apply(Sum.longsPerKey()));

    pipeline.run();

    assertThat(sums.inWindows()).containsExactly("a=10 in 5..5");
  }

  @Test
  void aCustomWindowFnMergesValuesAndAccumulators() {
    Script script = new Script().add("a", 5, 0).add("a", 3, 10).add("b", 1, 2).add("a", 7, 4);
    PCollection<KV<String, Long>> spans =
        script.add("a", 1, 20).end().in(pipeline).apply(Window.into(new Spans()));
    Seen<?> groups = Seen.of(spans.apply(GroupByKey.create()));
    Seen<?> sums = Seen.of(spans.apply(Sum.longsPerKey()));

    pipeline.run();

    assertThat(groups.inWindows())
        .containsExactly("b=[1] in 2..3", "a=[3, 5, 7] in 0..13", "a=[1] in 20..21");
    assertThat(sums.inWindows()).containsExactly("b=1 in 2..3", "a=15 in 0..13", "a=1 in 20..21");
  }

  @Test
  void eachStepCountsTheLateElementsThatItDrops() {
    Script script = new Script().watermark(20).add("a", 1, 5).add("a", 2, 15).add("a", 4, 25);
    PCollection<KV<String, Long>> strict = script.end().in(pipeline).apply(Runs.fixed(10));
    PCollection<KV<String, Long>> lenient =
        strict.apply(
            Window.<KV<String, Long>>configure()
                .withAllowedLateness(Duration.millis(1))
                .discardingFiredPanes());
    strict.apply("Direct", Sum.longsPerKey());
    Seen<?> sums = Seen.of(lenient.apply("Triggered", Sum.longsPerKey()));
    Aggregation.STATE.applyTo(strict);
    lenient.apply("Sorted", ParDo.of(new Aggregation.Rank()));

    MetricResults metrics = pipeline.run().metrics();

    assertThat(sums.inWindows()).containsExactly("a=2 in 10..20", "a=4 in 20..30");
    assertThat(List.of("Direct", "Triggered", "ParDo(Collect)", "Sorted"))
        .map(step -> Runs.dropped(metrics, step))
        .containsExactly(2L, 1L, 2L, 2L);
  }

  @Test
  void aWatermarkThatPassesBothEndAndExpiryFiresOnePane() {
    PCollection<KV<String, Long>> input =
        new Script()
            .add("a", 1, 5)
            .watermark(100)
            .end()
            .in(pipeline)
            .apply(
                Runs.<KV<String, Long>>fixed(10)
                    .withAllowedLateness(Duration.millis(5))
                    .discardingFiredPanes());
    Seen<?> groups = Seen.of(input.apply(GroupByKey.create()));

    pipeline.run();

    assertThat(groups.panes())
        .containsExactly("a=[1] in 0..10 at 9 " + PaneInfo.ON_TIME_AND_ONLY_FIRING);
  }

  @Test
  void windowsBefore1970AreThoseThatTheWindowFnAssigns() {
    FixedWindows fn = FixedWindows.of(Duration.millis(10));
    List<Long> times = List.of(-25L, -15L, -30L, -21L, -11L, -1L, 0L, -10L);
    Script script = new Script();
    times.forEach(time -> script.add("a", time, time));
    Seen<?> seen = Seen.of(script.end().in(pipeline).apply(Window.into(fn)));

    pipeline.run();

    assertThat(seen.inWindows())
        .containsExactlyElementsOf(
            times.stream()
                .map(time -> "a=" + time + " in " + Seen.text(fn.assignWindow(new Instant(time))))
                .toList());
  }

  @Test
  void windowsFireInOrderFromOneEndOfTimeToTheOther() {
    List<Long> times = List.of(Watermarks.START, -86_400_000L, -1L, 0L, LAST);
    Script script = new Script();
    List.of(3, 4, 0, 2, 1).forEach(index -> script.add("a", index, times.get(index)));
    PCollection<KV<String, Long>> input = script.watermark(-1).watermark(0).end().in(pipeline);
    Seen<?> direct = Seen.of(input.apply(Runs.fixed(1)).apply(Sum.longsPerKey()));
    Seen<?> general =
        Seen.of(
            input
                .apply(Window.into(Sessions.withGapDuration(Duration.millis(1))))
                .apply(GroupByKey.create()));
    Seen<?> sorted = Seen.of(input.apply(ParDo.of(new Aggregation.Rank())));

    pipeline.run();

    for (Seen<?> seen : List.of(direct, general, sorted)) {
      assertThat(seen.elements()).map(e -> e.getTimestamp().getMillis()).isEqualTo(times);
    }
  }

  @Test
  void sortedInputStaysSortedWithinTheAllowedLateness() {
    Script script = new Script().add("a", 0, 10).add("a", 0, 15).watermark(16).add("a", 0, 12);
    Seen<String> ranks =
        Seen.of(
            script
                .end()
                .in(pipeline)
                .apply(
                    Runs.<KV<String, Long>>fixed(100)
                        .withAllowedLateness(Duration.millis(5))
                        .discardingFiredPanes())
                .apply(ParDo.of(new Aggregation.Rank())));

    pipeline.run();

    assertThat(ranks.elements())
        .map(rank -> rank.getTimestamp().getMillis())
        .containsExactly(10L, 12L, 15L);
  }

  /** Each element lasts as many milliseconds as its value says, and those that overlap merge. */
  private static final class Spans extends WindowFn<KV<String, Long>, IntervalWindow> {
    @Override
    public Collection<IntervalWindow> assignWindows(AssignContext context) {
      Duration length = Duration.millis(context.element().getValue());
      return List.of(new IntervalWindow(context.timestamp(), length));
    }

    @Override
    public void mergeWindows(MergeContext context) throws Exception {
      MergeOverlappingIntervalWindows.mergeWindows(context);
    }

    @Override
    @SuppressWarnings("deprecation") // It is abstract.
    public boolean isCompatible(WindowFn<?, ?> other) {
      return other instanceof Spans;
    }

    @Override
    public Coder<IntervalWindow> windowCoder() {
      return IntervalWindow.getCoder();
    }

    @Override
    public WindowMappingFn<IntervalWindow> getDefaultWindowMappingFn() {
      throw new UnsupportedOperationException("Merging windows cannot be a side input.");
    }
  }
}
