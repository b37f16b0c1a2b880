package dev.millrace.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.query.KeyState;
import dev.millrace.testing.MillraceTestDriver;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.CombiningState;
import org.apache.beam.sdk.state.MapState;
import org.apache.beam.sdk.state.MultimapState;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.state.SetState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerMap;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.FlatMapElements;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TimestampedValue;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

/** Queries every kind of keyed step on the test driver. */
class KeyQueriesTest {
  private static final BoundedWindow GLOBAL = GlobalWindow.INSTANCE;
  private static final String LONG_KEY = "k".repeat(300);

  private final Pipeline pipeline = Pipeline.create();
  private final PCollection<KV<String, String>> input =
      pipeline.apply(
          KafkaIO.<String, String>read()
              .withBootstrapServers("unused.invalid:1")
              .withTopic("in")
              .withCreateTime(Duration.ZERO)
              .withKeyDeserializer(StringDeserializer.class)
              .withValueDeserializer(StringDeserializer.class)
              .withoutMetadata());

  @Test
  void everyKindOfCellAndTimerIsShown() {
    input.apply("Global", ParDo.of(new Remember()));
    input
        .apply(Window.into(FixedWindows.of(Duration.millis(100))))
        .apply("Windowed", ParDo.of(new Remember()));
    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      for (String key : Arrays.asList("tea", "te", "", LONG_KEY, null)) {
        send(driver, key, "b", 20);
        send(driver, key, "a", 10);
        send(driver, key, "a", 110);
      }
      for (String key : Arrays.asList("tea", "te", "", LONG_KEY, null)) {
        KeyState state = driver.queryKey("Global", key);
        assertThat(state.cell("last")).isEqualTo(Map.of(GLOBAL, "a"));
        assertThat(state.cell("count")).isEqualTo(Map.of(GLOBAL, 3L));
        assertThat(state.cell("bag")).isEqualTo(Map.of(GLOBAL, List.of("b", "a", "a")));
        assertThat(state.cell("set")).isEqualTo(Map.of(GLOBAL, Set.of("a", "b")));
        assertThat(state.cell("map")).isEqualTo(Map.of(GLOBAL, Map.of("a", 110L, "b", 20L)));
        assertThat(state.cell("multimap"))
            .isEqualTo(Map.of(GLOBAL, Map.of("a", List.of(10L, 110L), "b", List.of(20L))));
        assertThat(state.<List<TimestampedValue<String>>>cell("list").get(GLOBAL))
            .extracting(TimestampedValue::getValue)
            .containsExactly("a", "b", "a");
        assertThat(state.timers())
            .extracting(timer -> timer.family() + "/" + timer.id() + "@" + timer.time().getMillis())
            .containsExactly("each/b@21", "each/a@111", "/quiet@115");
        assertThat(state.windows()).isEmpty();
        assertThat(state.isTruncated()).isFalse();
        assertThat(driver.queryKey("Windowed", key).cell("count"))
            .containsExactly(Map.entry(window(0, 100), 2L), Map.entry(window(100, 200), 1L));
      }
      driver.advanceWatermark(Instant.ofEpochMilli(150));
      KeyState later = driver.queryKey("Windowed", "tea");
      assertThat(later.cell("count")).containsOnlyKeys(window(100, 200));
      assertThat(later.timers()).isEmpty();
      assertThat(driver.queryKey("Global", "rye").cell("count")).isEmpty();
      assertThatThrownBy(() -> later.cell("cuont")).hasMessageContaining("[bag, count, last");
      assertThatThrownBy(() -> driver.queryKey("Global", 7))
          .hasMessageContaining("cannot encode this java.lang.Integer");
      assertThatThrownBy(() -> driver.queryKey("Glob", "tea"))
          .hasMessageContaining("Choose from [Global/");
    }
  }

  @Test
  void aLargeGroupIsCutShortAndStillFiresWhole() {
    PCollection<KV<String, Iterable<String>>> groups =
        input
            .apply(
                FlatMapElements.into(
                        TypeDescriptors.kvs(TypeDescriptors.strings(), TypeDescriptors.strings()))
                    .via(pair -> Collections.nCopies(12_000, pair)))
            .apply(Window.into(FixedWindows.of(Duration.millis(100))))
            .apply("Group", GroupByKey.create());
    PAssert.that(groups.apply(Values.create()).apply(Flatten.iterables()).apply(Count.perElement()))
        .containsInAnyOrder(KV.of("a", 12_000L));
    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      send(driver, "tea", "a", 1);
      KeyState state = driver.queryKey("Group", "tea");
      assertThat(state.isTruncated()).isTrue();
      assertThat(state.<List<String>>windows().get(window(0, 100))).hasSize(10_000);
      driver.finish();
    }
  }

  @Property(tries = 4, seed = "13")
  void openWindowsHaveWhatTheirElementsAddUpTo(@ForAll long seed) {
    new KeyQueriesTest().compareWithAModel(new Random(seed));
  }

  private void compareWithAModel(Random random) {
    Window<KV<String, String>> sliding =
        Window.into(SlidingWindows.of(Duration.millis(40)).every(Duration.millis(20)));
    Map<String, Window<KV<String, String>>> windowings =
        Map.of(
            "Direct", sliding,
            "Triggered",
                sliding
                    .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(2)))
                    .withAllowedLateness(Duration.ZERO)
                    .accumulatingFiredPanes(),
            "Sessions", Window.into(Sessions.withGapDuration(Duration.millis(15))));
    windowings.forEach(
        (name, windowing) -> {
          PCollection<KV<String, String>> windowed = input.apply(name + " windows", windowing);
          windowed.apply(name + " count", Count.perKey());
          windowed.apply(name + " group", GroupByKey.create());
        });
    List<String> keys = List.of("a", "ab", LONG_KEY);
    Map<String, List<Long>> times = new HashMap<>();
    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      for (int i = 0; i < 30; i++) {
        String key = keys.get(random.nextInt(keys.size()));
        long time = 100 + random.nextInt(150);
        times.computeIfAbsent(key, unused -> new ArrayList<>()).add(time);
        send(driver, key, String.valueOf(time), time);
      }
      driver.advanceWatermark(Instant.ofEpochMilli(160));
      times.forEach(
          (key, all) -> windowings.keySet().forEach(name -> compare(driver, name, key, all)));
    }
  }

  private static void compare(
      MillraceTestDriver driver, String name, String key, List<Long> times) {
    List<IntervalWindow> expected = new ArrayList<>();
    for (long time : new TreeSet<>(times)) {
      int last = expected.size() - 1;
      if (!name.equals("Sessions")) {
        long start = time / 20 * 20;
        expected.addAll(List.of(window(start - 20, start + 20), window(start, start + 40)));
      } else if (last >= 0 && time < expected.get(last).end().getMillis()) {
        expected.set(last, expected.get(last).span(window(time, time + 15)));
      } else {
        expected.add(window(time, time + 15));
      }
    }
    expected.removeIf(window -> window.end().getMillis() <= 160);
    Map<BoundedWindow, Long> counts = driver.queryKey(name + " count", key).windows();
    Map<BoundedWindow, List<String>> groups = driver.queryKey(name + " group", key).windows();
    assertThat(counts.keySet()).as(name).containsExactlyElementsOf(new LinkedHashSet<>(expected));
    assertThat(groups.keySet()).as(name).isEqualTo(counts.keySet());
    for (IntervalWindow window : expected) {
      List<String> inside =
          times.stream()
              .filter(time -> window.contains(window(time, time + 1)))
              .map(String::valueOf)
              .toList();
      assertThat(counts.get(window)).as(name).isEqualTo(inside.size());
      assertThat(groups.get(window)).as(name).containsExactlyInAnyOrderElementsOf(inside);
    }
  }

  private static IntervalWindow window(long start, long end) {
    return new IntervalWindow(Instant.ofEpochMilli(start), Instant.ofEpochMilli(end));
  }

  private static void send(MillraceTestDriver driver, String key, String value, long time) {
    driver
        .createInputTopic("in", new StringSerializer(), new StringSerializer())
        .pipeInput(key, value, time);
  }

  private static final class Remember extends DoFn<KV<String, String>, Void> {
    @StateId("last")
    private final StateSpec<ValueState<String>> lastSpec = StateSpecs.value();

    @StateId("count")
    private final StateSpec<CombiningState<Long, long[], Long>> countSpec =
        StateSpecs.combining(Sum.ofLongs());

    @StateId("bag")
    private final StateSpec<BagState<String>> bagSpec = StateSpecs.bag();

    @StateId("set")
    private final StateSpec<SetState<String>> setSpec = StateSpecs.set();

    @StateId("map")
    private final StateSpec<MapState<String, Long>> mapSpec = StateSpecs.map();

    @StateId("multimap")
    private final StateSpec<MultimapState<String, Long>> multimapSpec =
        StateSpecs.multimap(StringUtf8Coder.of(), VarLongCoder.of());

    @StateId("list")
    private final StateSpec<OrderedListState<String>> listSpec =
        StateSpecs.orderedList(StringUtf8Coder.of());

    @TimerId("quiet")
    private final TimerSpec quietSpec = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    @TimerFamily("each")
    private final TimerSpec eachSpec = TimerSpecs.timerMap(TimeDomain.EVENT_TIME);

    @ProcessElement
    public void remember(
        ProcessContext context,
        @StateId("last") ValueState<String> last,
        @StateId("count") CombiningState<Long, long[], Long> count,
        @StateId("bag") BagState<String> bag,
        @StateId("set") SetState<String> set,
        @StateId("map") MapState<String, Long> map,
        @StateId("multimap") MultimapState<String, Long> multimap,
        @StateId("list") OrderedListState<String> list,
        @TimerId("quiet") Timer quiet,
        @TimerFamily("each") TimerMap each) {
      String value = context.element().getValue();
      Instant time = context.timestamp();
      last.write(value);
      count.add(1L);
      bag.add(value);
      set.add(value);
      map.put(value, time.getMillis());
      multimap.put(value, time.getMillis());
      list.add(TimestampedValue.of(value, time));
      quiet.set(time.plus(Duration.millis(5)));
      each.set(value, time.plus(Duration.millis(1)));
    }

    @OnTimer("quiet")
    public void quiet() {}

    @OnTimerFamily("each")
    public void each() {}
  }
}
