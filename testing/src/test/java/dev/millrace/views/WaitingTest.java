package dev.millrace.views;

import static dev.millrace.views.Lookups.OFFLINE;
import static dev.millrace.views.Lookups.minute;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.lifecycle.App;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.metrics.MetricResult;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.PartitioningWindowFn;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.transforms.windowing.WindowMappingFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Which side window an element gets, how long it waits, and what waits with it. */
class WaitingTest {
  private final Pipeline pipeline = Lookups.pipeline();
  private final PCollection<KV<String, String>> main = OFFLINE.read(pipeline);
  private final PCollection<String> side =
      Lookups.read(pipeline, OFFLINE, "side").apply(Values.create());

  @Test
  void elementsWaitInOrderBesideAFreeBranchUntilTheirWindowIsKnownToBeEmpty() {
    answer(Lookups.minutes(), Lookups.minutes());
    main.apply("Free", Filter.by(pair -> pair.getKey().equals("b")))
        .apply(
            "WriteFree",
            KafkaIO.<String, String>write()
                .withBootstrapServers(OFFLINE.servers())
                .withTopic(OFFLINE.output())
                .withKeySerializer(StringSerializer.class)
                .withValueSerializer(StringSerializer.class));
    try (Driven run = new Driven(pipeline)) {
      assertThat(run.ask("c", 30)).isEmpty();
      assertThat(run.ask("b", 10)).containsExactly("b=");
      assertThat(run.ask("a", 20)).isEmpty();
      assertThat(run.ask("next", 70)).isEmpty();
      run.driver.advanceWatermark(OFFLINE.input(), minute(5).start());
      run.driver.advanceWatermark("side", minute(0).maxTimestamp());
      assertThat(run.answers()).isEmpty();

      run.driver.advanceWatermark("side", minute(0).end());

      assertThat(run.answers()).containsExactly("c=[]", "b=[]", "a=[]");
      assertThat(run.driver.heldBack())
          .contains("'Answer", "waits for the window " + minute(1), "'Numbers'");
    }
  }

  @Test
  @Tag("long")
  void aLongWaitIsLoggedWithItsViewWindowAndInput() {
    answer(Lookups.minutes(), Lookups.minutes());
    try (Driven run = new Driven(pipeline);
        Stderr log = new Stderr()) {
      run.ask("a", 0);
      App.await(
          "the warning",
          () -> {
            run.driver.advanceProcessingTime(Duration.millis(1));
            return log.text().contains("waits for the window");
          });
      assertThat(log.text()).contains(minute(0) + " of the side input 'Numbers'", "[topic side]");
    }
  }

  @Test
  void aWaitingElementHoldsBackTimersAndLaterWindows() {
    PCollectionView<String> view = side.apply(Lookups.eachElement()).apply(View.asSingleton());
    PCollection<KV<String, String>> marked =
        main.apply(Lookups.minutes()).apply(ParDo.of(new Marking(view)).withSideInputs(view));
    OFFLINE.write(
        marked
            .apply(GroupByKey.create())
            .apply(MapValues.into(TypeDescriptors.strings()).via(all -> String.join(" ", all)))
            .setCoder(KvCoder.of(StringUtf8Coder.of(), StringUtf8Coder.of())));
    try (Driven run = new Driven(pipeline)) {
      run.ask("a", 1);
      run.ask("a", 2);
      run.driver.advanceWatermark(OFFLINE.input(), minute(5).start());
      assertThat(run.answers()).isEmpty();

      run.send("side", "", "x", 0);

      assertThat(run.answers()).containsExactly("a=x x timer");
    }
  }

  @Test
  void aMainWindowReadsTheFixedWindowThatHoldsItsEnd() {
    answer(
        Window.into(
            SlidingWindows.of(Duration.standardMinutes(2)).every(Duration.standardMinutes(1))),
        Lookups.minutes());
    assertThat(answersAt(70)).containsExactlyInAnyOrder("a=[1]", "a=[2]");
  }

  @Test
  void aMainWindowReadsTheEarliestSlidingWindowThatHoldsItsEnd() {
    answer(
        Lookups.minutes(),
        Window.into(
            SlidingWindows.of(Duration.standardMinutes(2)).every(Duration.standardMinutes(1))));
    assertThat(answersAt(70)).containsExactly("a=[0, 1]");
  }

  @Test
  void anyMainWindowReadsTheGlobalOne() {
    answer(Lookups.minutes(), Lookups.<String>eachElement().accumulatingFiredPanes());
    assertThat(answersAt(70)).containsExactly("a=[0, 1, 2]");
  }

  @Test
  void aSideWindowIsKeptForTheLookbackAndTheMainInputsLateness() {
    PCollectionView<List<String>> view =
        answer(
            Lookups.<KV<String, String>>minutes()
                .withAllowedLateness(Duration.standardMinutes(2))
                .discardingFiredPanes(),
            Window.into(new MinuteBefore()));
    try (Driven run = new Driven(pipeline)) {
      run.send("side", "", "0", 0);
      run.driver.advanceWatermark(minute(3).maxTimestamp());
      assertThat(run.ask("late", 70)).containsExactly("late=[0]");

      run.driver.advanceWatermark(minute(3).end());

      assertThat(run.driver.isReady(view, minute(0))).isFalse();
      assertThat(run.ask("too late", 70)).isEmpty();
      assertThat(run.driver.metrics().allMetrics().getCounters())
          .filteredOn(counter -> counter.getName().getName().equals("droppedDueToLateness"))
          .extracting(MetricResult::getAttempted)
          .containsExactly(1L);
    }
  }

  /** With each of the first three minutes' numbers in the side input. */
  private List<String> answersAt(long second) {
    try (Driven run = new Driven(pipeline)) {
      LongStream.range(0, 3).forEach(at -> run.send("side", "", Long.toString(at), 60 * at));
      run.driver.advanceWatermark("side", minute(5).start());
      return run.ask("a", second);
    }
  }

  private PCollectionView<List<String>> answer(
      Window<KV<String, String>> mainWindows, Window<String> sideWindows) {
    PCollectionView<List<String>> view =
        side.apply("SideWindows", sideWindows).apply("Numbers", View.asList());
    OFFLINE.write(
        Lookups.answer(main.apply("MainWindows", mainWindows), view, (values, key) -> values));
    return view;
  }

  private static final class Marking extends DoFn<KV<String, String>, KV<String, String>> {
    @TimerId("mark")
    private final TimerSpec mark = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    private final PCollectionView<String> view;

    Marking(PCollectionView<String> view) {
      this.view = view;
    }

    @ProcessElement
    public void process(ProcessContext context, @TimerId("mark") Timer timer) {
      context.output(KV.of(context.element().getKey(), context.sideInput(view)));
      timer.set(Instant.ofEpochSecond(10));
    }

    @OnTimer("mark")
    public void fire(@Key String key, OutputReceiver<KV<String, String>> out) {
      out.output(KV.of(key, "timer"));
    }
  }

  /** Minutes, of which a main window reads the one before its own. */
  private static final class MinuteBefore extends PartitioningWindowFn<String, IntervalWindow> {
    @Override
    public IntervalWindow assignWindow(Instant timestamp) {
      return minute(Math.floorDiv(timestamp.getMillis(), 60_000));
    }

    @Override
    public WindowMappingFn<IntervalWindow> getDefaultWindowMappingFn() {
      return new WindowMappingFn<>(Duration.standardMinutes(1)) {
        @Override
        public IntervalWindow getSideInputWindow(BoundedWindow window) {
          return assignWindow(window.maxTimestamp().minus(maximumLookback()));
        }
      };
    }

    @Override
    @SuppressWarnings("deprecation") // It is still abstract.
    public boolean isCompatible(WindowFn<?, ?> other) {
      return other instanceof MinuteBefore;
    }

    @Override
    public Coder<IntervalWindow> windowCoder() {
      return IntervalWindow.getCoder();
    }
  }
}
