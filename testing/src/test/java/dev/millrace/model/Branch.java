package dev.millrace.model;

import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.windowing.AfterEach;
import org.apache.beam.sdk.transforms.windowing.AfterFirst;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterProcessingTime;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.transforms.windowing.DefaultTrigger;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.transforms.windowing.TimestampCombiner;
import org.apache.beam.sdk.transforms.windowing.Trigger;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.Window.ClosingBehavior;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.joda.time.Duration;

/**
 * A generated way to window and aggregate keyed numbers.
 *
 * @param flattened whether half of the elements first take a shuffle, and then rejoin the rest
 */
record Branch(
    Windows windows,
    Firing firing,
    int lateness,
    boolean accumulating,
    TimestampCombiner timestamps,
    ClosingBehavior closing,
    boolean flattened,
    Aggregation aggregation) {

  enum Windows {
    FIXED,
    SHIFTED,
    SLIDING,
    SESSIONS,
    GLOBAL;

    WindowFn<Object, ?> fn() {
      return switch (this) {
        case FIXED -> FixedWindows.of(Duration.millis(10));
        case SHIFTED -> FixedWindows.of(Duration.millis(25)).withOffset(Duration.millis(5));
        case SLIDING -> SlidingWindows.of(Duration.millis(15)).every(Duration.millis(5));
        case SESSIONS -> Sessions.withGapDuration(Duration.millis(5));
        case GLOBAL -> new GlobalWindows();
      };
    }
  }

  enum Firing {
    DEFAULT,
    AT_EACH_WATERMARK,
    BY_COUNT,
    BY_CLOCK,
    EARLY_AND_LATE,
    COUNT_OR_CLOCK,
    UNTIL_THE_END;

    Trigger trigger() {
      Trigger.OnceTrigger pair = AfterPane.elementCountAtLeast(2);
      Trigger.OnceTrigger soon =
          AfterProcessingTime.pastFirstElementInPane().plusDelayOf(Duration.millis(4));
      return switch (this) {
        case DEFAULT -> DefaultTrigger.of();
        case AT_EACH_WATERMARK -> Repeatedly.forever(AfterWatermark.pastEndOfWindow());
        case BY_COUNT -> Repeatedly.forever(pair);
        case BY_CLOCK -> Repeatedly.forever(soon);
        case EARLY_AND_LATE ->
            AfterWatermark.pastEndOfWindow().withEarlyFirings(soon).withLateFirings(pair);
        case COUNT_OR_CLOCK -> Repeatedly.forever(AfterFirst.of(pair, soon));
        case UNTIL_THE_END ->
            AfterEach.inOrder(
                Repeatedly.forever(pair).orFinally(AfterWatermark.pastEndOfWindow()),
                Repeatedly.forever(AfterPane.elementCountAtLeast(1)));
      };
    }
  }

  static Arbitrary<Branch> any() {
    return of(Arbitraries.of(Windows.class), Arbitraries.of(Aggregation.class));
  }

  static Arbitrary<Branch> of(Arbitrary<Windows> windows, Arbitrary<Aggregation> aggregations) {
    return Combinators.combine(
            windows,
            Arbitraries.of(Firing.class),
            Arbitraries.of(0, 5, Scenario.LONGEST_STEP),
            Arbitraries.of(false, true),
            Arbitraries.of(TimestampCombiner.class),
            Arbitraries.of(ClosingBehavior.class),
            Arbitraries.of(false, true),
            aggregations)
        .as(Branch::new)
        .map(branch -> branch.aggregation.needsOnePane() ? branch.with(Firing.DEFAULT) : branch)
        .filter(Branch::isLegal)
        .filter(Branch::hasOneOutcome);
  }

  /** This branch with no lateness, and with output at the end of each window. */
  Branch with(Firing other) {
    return new Branch(
        windows,
        other,
        0,
        accumulating,
        TimestampCombiner.END_OF_WINDOW,
        closing,
        flattened,
        aggregation);
  }

  private boolean isLegal() {
    return switch (windows) {
      case SESSIONS -> aggregation == Aggregation.GROUP || aggregation == Aggregation.SUM;
      case GLOBAL -> firing != Firing.DEFAULT;
      default -> true;
    };
  }

  /**
   * A trigger that ignores the watermark has no timer at the window's end. If one watermark passes
   * both that and a later expiry, the last pane's timing depends on whether the runner raises its
   * output watermark before the timers fire. The direct runner does, and Millrace does not.
   */
  private boolean hasOneOutcome() {
    boolean ignoresWatermark =
        firing == Firing.BY_COUNT || firing == Firing.BY_CLOCK || firing == Firing.COUNT_OR_CLOCK;
    return !ignoresWatermark || lateness == 0 || lateness >= Scenario.LONGEST_STEP;
  }

  PTransform<PCollection<KV<String, Long>>, PCollection<?>> transform() {
    return PTransform.compose(
        stream -> aggregation.applyTo((flattened ? rejoined(stream) : stream).apply(window())));
  }

  private static PCollection<KV<String, Long>> rejoined(PCollection<KV<String, Long>> stream) {
    return PCollectionList.of(stream.apply("Even", Filter.by(pair -> pair.getValue() % 2 == 0)))
        .and(stream.apply("Odd", Filter.by(p -> p.getValue() % 2 == 1)).apply(Redistribute.byKey()))
        .apply(Flatten.pCollections());
  }

  private Window<KV<String, Long>> window() {
    Window<KV<String, Long>> window =
        Window.<KV<String, Long>>into(windows.fn())
            .triggering(firing.trigger())
            .withAllowedLateness(Duration.millis(lateness), closing)
            .withTimestampCombiner(timestamps);
    return accumulating ? window.accumulatingFiredPanes() : window.discardingFiredPanes();
  }
}
