package dev.millrace.internal.plan;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.beam.sdk.transforms.windowing.AfterEach;
import org.apache.beam.sdk.transforms.windowing.AfterFirst;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterProcessingTime;
import org.apache.beam.sdk.transforms.windowing.AfterSynchronizedProcessingTime;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.transforms.windowing.DefaultTrigger;
import org.apache.beam.sdk.transforms.windowing.Never;
import org.apache.beam.sdk.transforms.windowing.OrFinallyTrigger;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.Trigger;
import org.apache.beam.sdk.values.WindowingStrategy;

/**
 * The ways in which the engine stores the windows whose triggers it runs itself. The choice depends
 * only on what an upgrade cannot change. The constants' names are part of the stored format.
 */
public enum WindowLayout {
  /** The windows never merge, and each has a row. */
  SEPARATE,
  /** A key's latest sessions share a row. */
  SESSIONS,
  /** Each window has a row, and each key a list of its windows for the WindowFn to merge. */
  MERGING;

  private static final Set<Class<?>> KNOWN_TRIGGERS =
      Set.of(
          DefaultTrigger.class,
          AfterWatermark.FromEndOfWindow.class,
          AfterWatermark.AfterWatermarkEarlyAndLate.class,
          AfterPane.class,
          AfterProcessingTime.class,
          AfterSynchronizedProcessingTime.class,
          Repeatedly.class,
          AfterFirst.class,
          AfterEach.class,
          OrFinallyTrigger.class,
          Never.NeverTrigger.class);

  /**
   * Returns the layout of a GroupByKey or a Combine. There is none for other steps, for windows
   * that {@linkplain Triggers#isDirect need no trigger}, and for the triggers and windows that are
   * left to Beam's ReduceFnRunner.
   */
  public static Optional<WindowLayout> of(Step.Receiving step) {
    WindowingStrategy<?, ?> windowing = step.shuffle().windowing();
    Trigger trigger = windowing.getTrigger();
    if (!(step instanceof Step.Group || step instanceof Step.Reduce)
        || Triggers.isDirect(windowing)
        || has(trigger, part -> !KNOWN_TRIGGERS.contains(part.getClass()))
        || size(trigger) > Long.SIZE
        || mayCloseEarly(windowing)
        || hasEmptySessions(windowing)
        || feelsStaleTimers(windowing)) {
      return Optional.empty();
    }
    if (!windowing.needsMerge()) {
      return Optional.of(SEPARATE);
    }
    return Optional.of(windowing.getWindowFn().getClass() == Sessions.class ? SESSIONS : MERGING);
  }

  /** Beam groups empty windows that are equal, although they do not overlap. */
  private static boolean hasEmptySessions(WindowingStrategy<?, ?> windowing) {
    Object fn = windowing.getWindowFn();
    return fn instanceof Sessions sessions && sessions.getGapDuration().getMillis() <= 0;
  }

  private static int size(Trigger trigger) {
    return 1 + trigger.subTriggers().stream().mapToInt(WindowLayout::size).sum();
  }

  /**
   * Beam asks a trigger once for each processing-time timer that it has ever set. After the
   * window's end, that can move a trigger on to a later part without any element. The layouts keep
   * only the deadlines that count, so they would give other panes.
   */
  private static boolean feelsStaleTimers(WindowingStrategy<?, ?> windowing) {
    Trigger root = windowing.getTrigger();
    List<Trigger> parts = root.subTriggers();
    return windowing.getAllowedLateness().getMillis() > 0
        && has(root, WindowLayout::usesClock)
        && (parts.stream().anyMatch(part -> has(part, WindowLayout::movesOnAtTheEnd))
            || (root instanceof AfterEach
                && parts.stream().skip(1).anyMatch(part -> has(part, WindowLayout::waitsForEnd))));
  }

  private static boolean usesClock(Trigger part) {
    return part instanceof AfterProcessingTime || part instanceof AfterSynchronizedProcessingTime;
  }

  private static boolean waitsForEnd(Trigger part) {
    return Triggers.waitsForWatermark(part)
        || part instanceof AfterWatermark.AfterWatermarkEarlyAndLate;
  }

  private static boolean movesOnAtTheEnd(Trigger part) {
    return part instanceof AfterWatermark.AfterWatermarkEarlyAndLate
        || (part instanceof AfterEach && has(part, WindowLayout::waitsForEnd));
  }

  private static boolean has(Trigger trigger, Predicate<Trigger> kind) {
    return kind.test(trigger) || trigger.subTriggers().stream().anyMatch(part -> has(part, kind));
  }

  /** Beam's GroupByKey refuses such a trigger as unsafe, so no layout has closed windows. */
  private static boolean mayCloseEarly(WindowingStrategy<?, ?> windowing) {
    Trigger trigger = windowing.getTrigger();
    if (trigger instanceof AfterWatermark.FromEndOfWindow
        || trigger instanceof AfterWatermark.AfterWatermarkEarlyAndLate) {
      return trigger.mayFinish() && windowing.getAllowedLateness().getMillis() > 0;
    }
    return trigger.mayFinish() && !(trigger instanceof Never.NeverTrigger);
  }
}
