package dev.millrace.internal.window;

import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shuffle.Head;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.TaskContext;
import java.util.List;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;

/** Groups or combines under any windows and triggers. */
public final class TriggeredOperator extends Head {
  private final Triggering<Object> triggering;
  private final boolean singleton;

  public TriggeredOperator(
      TaskContext task, Step.Receiving step, Reduction reduction, Edge output) {
    super(task, step);
    singleton = step instanceof Step.Reduce reduce && reduce.singleton();
    triggering =
        new Triggering<>(
            task,
            step.shuffle().windowing(),
            coding.key(),
            reduction.reduceFn(),
            singleton,
            output);
  }

  @Override
  protected void take(RunReader entry) {
    if (triggering.endsBatch(entry)) {
      triggering.processBatch();
      if (singleton) {
        // Each upstream pane must have fired before the next arrives, or they count as two values.
        triggering.timers().fireByClock(() -> true);
      }
    }
    List<BoundedWindow> windows = triggering.openWindows(entry);
    if (!windows.isEmpty()) {
      triggering.add(entry.keyBytes(), entry.with(entry.value(), windows));
    }
  }

  @Override
  protected void endEntries() {
    triggering.processBatch();
    triggering.timers().fireByClock();
  }

  @Override
  public boolean catchUp() {
    return triggering.timers().advance(upstreamWatermark());
  }

  @Override
  public void work() {
    triggering.timers().fireByClock();
  }

  @Override
  public long dueIn() {
    return triggering.timers().dueIn(upstreamWatermark());
  }

  @Override
  protected void flush() {
    triggering.timers().endBundle();
  }

  @Override
  protected long hold() {
    return triggering.timers().hold();
  }
}
