package dev.millrace.model;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.MapState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Max;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;

/** What a generated branch does with its windowed elements. */
enum Aggregation {
  GROUP,
  SUM,
  /** Two groupings in a row, the second of them fanned out. */
  SUM_OF_SUMS,
  VIEWS,
  STATE,
  SORTED;

  /** Whether the model fixes its output only if each window fires once, with nothing late. */
  boolean needsOnePane() {
    return this == SUM_OF_SUMS || this == VIEWS || this == SORTED;
  }

  PCollection<?> applyTo(PCollection<KV<String, Long>> input) {
    return switch (this) {
      case GROUP -> input.apply(GroupByKey.create());
      case SUM -> input.apply(Sum.longsPerKey());
      case SUM_OF_SUMS ->
          input
              .apply(Sum.longsPerKey())
              .apply(Values.create())
              .apply(Sum.longsGlobally().withoutDefaults().withFanout(2));
      case VIEWS -> lookUp(input.apply(Sum.longsPerKey()));
      case STATE -> input.apply(ParDo.of(new Collect()));
      case SORTED -> input.apply(ParDo.of(new Rank()));
    };
  }

  /** Some windows of the list are empty. */
  private static PCollection<String> lookUp(PCollection<KV<String, Long>> sums) {
    PCollection<Long> values = sums.apply(Values.create());
    PCollectionView<Map<String, Long>> map = sums.apply(View.asMap());
    PCollectionView<Long> most = values.apply(Max.longsGlobally().asSingletonView());
    PCollectionView<List<Long>> even =
        values.apply(Filter.by(sum -> sum % 2 == 0)).apply(View.asList());
    return sums.apply(
        ParDo.of(new LookUp()).withSideInputs(Map.of("map", map, "most", most, "even", even)));
  }

  private static final class LookUp extends DoFn<KV<String, Long>, String> {
    @ProcessElement
    public void lookUp(
        @Element KV<String, Long> sum,
        @SideInput("map") Map<String, Long> map,
        @SideInput("most") Long most,
        @SideInput("even") List<Long> even,
        OutputReceiver<String> out) {
      out.output(Seen.text(sum) + " " + new TreeMap<>(map) + " " + most + " " + Seen.text(even));
    }
  }

  /** Emits its state after each element, at the window's end, and when the window expires. */
  private static final class Collect extends DoFn<KV<String, Long>, String> {
    @StateId("all")
    private final StateSpec<BagState<Long>> all = StateSpecs.bag();

    @StateId("last")
    private final StateSpec<MapState<Long, Long>> last = StateSpecs.map();

    @TimerId("end")
    private final TimerSpec end = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    @ProcessElement
    public void add(
        @Element KV<String, Long> pair,
        BoundedWindow window,
        @StateId("all") BagState<Long> all,
        @StateId("last") MapState<Long, Long> last,
        @TimerId("end") Timer end,
        OutputReceiver<String> out) {
      if (all.isEmpty().read() && !end.getCurrentRelativeTime().isAfter(window.maxTimestamp())) {
        end.set(window.maxTimestamp());
      }
      all.add(pair.getValue());
      last.put(pair.getValue() % 3, pair.getValue());
      out.output(pair.getKey() + " has " + Seen.text(last.values().read()));
    }

    @OnTimer("end")
    public void end(
        @Key String key, @StateId("all") BagState<Long> all, OutputReceiver<String> out) {
      out.output(key + " ends with " + Seen.text(all.read()));
    }

    @OnWindowExpiration
    public void expire(
        @Key String key, @StateId("all") BagState<Long> all, OutputReceiver<String> out) {
      out.output(key + " expires with " + Seen.text(all.read()));
    }
  }

  /** Numbers each key's elements in the order of their timestamps. */
  static final class Rank extends DoFn<KV<String, Long>, String> {
    @StateId("count")
    private final StateSpec<ValueState<Integer>> count = StateSpecs.value();

    @RequiresTimeSortedInput
    @ProcessElement
    public void rank(
        @Element KV<String, Long> pair,
        @StateId("count") ValueState<Integer> count,
        OutputReceiver<String> out) {
      count.write(Objects.requireNonNullElse(count.read(), 0) + 1);
      out.output(pair.getKey() + count.read());
    }
  }
}
