package dev.millrace.internal.window;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.task.Watermarks;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.apache.beam.sdk.transforms.Combine.AccumulatingCombineFn.Accumulator;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.Top;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterProcessingTime;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.transforms.windowing.TimestampCombiner;
import org.apache.beam.sdk.transforms.windowing.Trigger;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.WindowedValue;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;

class PreCombineOperatorTest {
  private static final Duration TEN = Duration.millis(10);

  private static DirectRun counting(Window<KV<String, String>> window) {
    return new DirectRun(window, Count.perKey(), 1 << 24);
  }

  /** Returns the counts that a bundle of one key sends at the watermark 100, with their windows. */
  private static List<String> sent(Window<KV<String, String>> window, long... times) {
    DirectRun run = counting(window);
    run.endSendersBundle(100);
    for (long time : times) {
      run.send("a", "", time);
    }
    run.endSendersBundle(100);
    return run.shuffled.stream()
        .map(
            element ->
                ((long[]) ((KV<?, ?>) element.getValue()).getValue())[0]
                    + " in "
                    + element.getWindows().stream()
                        .map(IntervalWindow.class::cast)
                        .map(each -> each.start().getMillis() + "-" + each.end().getMillis())
                        .toList())
        .toList();
  }

  private static Window<KV<String, String>> early(Trigger.OnceTrigger trigger) {
    return Window.<KV<String, String>>into(FixedWindows.of(TEN))
        .triggering(
            AfterWatermark.pastEndOfWindow()
                .withEarlyFirings(trigger)
                .withLateFirings(AfterPane.elementCountAtLeast(1)))
        .withAllowedLateness(Duration.standardHours(1))
        .accumulatingFiredPanes();
  }

  @Test
  void sessionsThatOverlapAreSentAsOneAndThoseThatTouchAreNot() {
    assertThat(sent(Window.into(Sessions.withGapDuration(TEN)), 110, 119, 105, 129))
        .containsExactly("3 in [105-129]", "1 in [129-139]");
  }

  @Test
  void anElementThatMayBeLateDoesNotOvertakeTheSessionThatItJoins() {
    assertThat(sent(Window.into(Sessions.withGapDuration(TEN)), 95, 96, 89, 97))
        .containsExactly("2 in [95-106]", "1 in [89-99]", "1 in [97-107]");
  }

  @Test
  void slidingWindowsAreAddedUpOnceForEachSlice() {
    SlidingWindows sliding = SlidingWindows.of(Duration.millis(20)).every(TEN);

    assertThat(sent(Window.into(sliding), 101, 111, 95, 109, 96))
        .containsExactly(
            "1 in [90-110, 80-100]",
            "1 in [90-110, 80-100]",
            "2 in [100-120, 90-110]",
            "1 in [110-130, 100-120]");
  }

  @Test
  void onlyTheElementsThatATriggerCountsGoAlone() {
    assertThat(sent(early(AfterProcessingTime.pastFirstElementInPane()), 101, 91, 102, 92))
        .containsExactly("1 in [90-100]", "1 in [90-100]", "2 in [100-110]");
    assertThat(sent(early(AfterPane.elementCountAtLeast(2)), 101, 102))
        .containsExactly("1 in [100-110]", "1 in [100-110]");
  }

  @Property(tries = 60, seed = "14", shrinking = ShrinkingMode.OFF)
  void eachKeysElementsAreAllSentWhicheverOfThemAreLate(@ForAll long seed) {
    Random random = new Random(seed);
    List<WindowFn<Object, IntervalWindow>> windows =
        List.of(
            FixedWindows.of(TEN),
            SlidingWindows.of(Duration.millis(20)).every(TEN),
            Sessions.withGapDuration(TEN));
    TimestampCombiner[] combiners = TimestampCombiner.values();
    boolean counts = random.nextBoolean();
    DirectRun run =
        new DirectRun(
            Window.<KV<String, String>>into(windows.get(random.nextInt(windows.size())))
                .withTimestampCombiner(combiners[random.nextInt(combiners.length)]),
            counts ? Count.perKey() : Top.largestPerKey(1_000),
            random.nextBoolean() ? 3_000 : 1 << 24);
    Map<Object, Long> expected = new HashMap<>();

    run.endSendersBundle(100);
    for (int left = 100; left > 0; left--) {
      String key = "k" + random.nextInt(40);
      run.send(key, "", 70 + random.nextInt(60));
      expected.merge(key, 1L, Long::sum);
    }
    run.endSendersBundle(100);

    Map<Object, Long> sent = new HashMap<>();
    for (WindowedValue<Object> element : run.shuffled) {
      KV<?, ?> pair = (KV<?, ?>) element.getValue();
      sent.merge(pair.getKey(), elementsIn(pair.getValue()), Long::sum);
    }
    assertThat(sent).isEqualTo(expected);
  }

  private static long elementsIn(Object accumulator) {
    return accumulator instanceof Accumulator<?, ?, ?> top
        ? ((List<?>) top.extractOutput()).size()
        : ((long[]) accumulator)[0];
  }

  @Test
  void aHighEstimateOfTheWatermarkCountsOnlyInTheFirstBundle() {
    DirectRun run = counting(Window.into(FixedWindows.of(TEN)));
    run.resumeSender(Watermarks.END);
    run.endSendersBundle(100);

    run.send("a", "", 105);
    run.send("a", "", 106);
    run.endSendersBundle(100);

    assertThat(run.shuffled).hasSize(1);
  }

  @Test
  void distinctKeysGoStraightOnUntilAddingUpPaysAgain() {
    DirectRun run = counting(Window.into(FixedWindows.of(TEN)));
    for (int key = 0; key < 1_100; key++) {
      run.send("k" + key, "", 5);
    }
    run.endSendersBundle(0);
    run.shuffled.clear();

    for (int index = 0; index < 10_000; index++) {
      run.send("same", "", 5);
    }
    run.endSendersBundle(0);

    assertThat(run.shuffled).hasSize(8 * 1_100 + 1);
  }
}
