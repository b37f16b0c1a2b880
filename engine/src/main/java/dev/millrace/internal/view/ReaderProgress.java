package dev.millrace.internal.view;

import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.shuffle.FrameSender;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;

/** Tells a view's writer which windows one step of one task can no longer ask for. */
final class ReaderProgress {
  private final long reachMillis;
  private final FrameSender toWriter;

  @SuppressWarnings("deprecation") // The window mapping is meant for runners.
  ReaderProgress(TaskContext task, Step.Calling reader, ViewSpec spec) {
    long sum =
        spec.view().getWindowMappingFn().maximumLookback().getMillis()
            + reader.fn().input().windowing().getAllowedLateness().getMillis();
    reachMillis = sum < 0 ? Long.MAX_VALUE : sum;
    long sender =
        task.application()
            .layout()
            .readerNumber(task.stage(), reader, task.application().plan().names());
    toWriter = new FrameSender(task, spec.shuffle(), sender);
  }

  /**
   * Returns a watermark moved back by a duration. The end of time does not move, and no result is
   * before the beginning of time.
   */
  static long lessBy(long watermark, long millis) {
    return watermark >= Watermarks.END
        ? watermark
        : watermark - Math.min(millis, watermark - Watermarks.START);
  }

  void announce(long watermark) {
    toWriter.setWatermark(lessBy(watermark, reachMillis));
    toWriter.broadcast();
  }

  long dueIn() {
    return toWriter.dueIn();
  }
}
