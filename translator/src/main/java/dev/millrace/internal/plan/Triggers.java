package dev.millrace.internal.plan;

import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.transforms.windowing.DefaultTrigger;
import org.apache.beam.sdk.transforms.windowing.ReshuffleTrigger;
import org.apache.beam.sdk.transforms.windowing.TimestampCombiner;
import org.apache.beam.sdk.transforms.windowing.Trigger;
import org.apache.beam.sdk.values.WindowingStrategy;

/** What a windowing strategy allows the runner to leave out or do in bulk. */
public final class Triggers {
  private Triggers() {}

  /** Whether handing over many elements at once could move the moment at which a pane fires. */
  public static boolean countsElements(Trigger trigger) {
    return trigger instanceof AfterPane
        || trigger instanceof ReshuffleTrigger
        || trigger.subTriggers().stream().anyMatch(Triggers::countsElements);
  }

  /** Whether each window has just one pane, which fires when the watermark passes its end. */
  public static boolean firesOnce(WindowingStrategy<?, ?> windowing) {
    return waitsForWatermark(windowing.getTrigger())
        && windowing.getAllowedLateness().getMillis() == 0;
  }

  /** Whether it is one of the two plain triggers, whose first pane comes with the watermark. */
  public static boolean waitsForWatermark(Trigger trigger) {
    return trigger instanceof DefaultTrigger || trigger instanceof AfterWatermark.FromEndOfWindow;
  }

  /** Whether grouping needs no timers, holds or trigger state: see the direct window path. */
  public static boolean isDirect(WindowingStrategy<?, ?> windowing) {
    return firesOnce(windowing)
        && !windowing.needsMerge()
        && windowing.getTimestampCombiner() == TimestampCombiner.END_OF_WINDOW;
  }
}
