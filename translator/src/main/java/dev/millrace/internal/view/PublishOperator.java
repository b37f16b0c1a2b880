package dev.millrace.internal.view;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.Triggers;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.shuffle.Head;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.Senders;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import dev.millrace.internal.viewstore.ViewRecord;
import dev.millrace.internal.viewstore.ViewStore;
import dev.millrace.internal.window.Triggering;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.WindowingStrategy;
import org.jspecify.annotations.Nullable;

/**
 * A view's one writer. A singleton is replaced by each element. Other views are grouped once more
 * under their input's trigger, and each pane replaces the last.
 */
public final class PublishOperator extends Head {
  private static final byte[] ONE_KEY = {};

  private final ViewSpec spec;
  private final Publisher publisher;
  private final Triggering<List<PublishFn.Entry>> triggering;
  private final boolean countsElements;

  /** Each says before which time windows must end to be of no more use to it. */
  private final Senders readers;

  /** Entries that no trigger can tell apart go through it as one value. */
  private List<PublishFn.Entry> batch = new ArrayList<>();

  private List<BoundedWindow> batchWindows = List.of();
  private long watermark = Watermarks.START;
  private ViewStore.@Nullable Progress announced;

  public PublishOperator(TaskContext task, Step.Publish step) {
    super(task, step);
    spec = step.view();
    WindowingStrategy<?, ?> windowing = spec.shuffle().windowing();
    publisher = new Publisher(task, spec, coding.window());
    triggering =
        new Triggering<>(task, windowing, null, new PublishFn(publisher), false, new Edge());
    countsElements = Triggers.countsElements(windowing.getTrigger());
    readers = new Senders(task, 1);
    for (Stage stage : task.application().plan().stages()) {
      for (Step reader : stage.steps()) {
        if (spec.expires() && reader.views().contains(spec)) {
          readers.expect(stage, stage.readerNumber(reader));
        }
      }
    }
    publisher.expire(deletedBefore());
  }

  @Override
  protected void take(RunReader entry) {
    if (spec.access() == ViewSpec.Access.SINGLETON) {
      for (BoundedWindow window : entry.windows()) {
        publisher.add(window, ONE_KEY, entry.valueBytes());
        publisher.fire(window);
        publisher.clear(window);
      }
      return;
    }
    if (triggering.endsBatch(entry)) {
      processBatch();
    }
    List<BoundedWindow> windows = triggering.openWindows(entry);
    if (windows.isEmpty()) {
      return;
    }
    if (countsElements || !windows.equals(batchWindows)) {
      batch = new ArrayList<>();
      batchWindows = windows;
      triggering.add(ONE_KEY, entry.with(batch, windows));
    }
    batch.add(new PublishFn.Entry(entry.keyBytes(), entry.valueBytes()));
  }

  private void processBatch() {
    triggering.processBatch();
    batchWindows = List.of();
  }

  @Override
  protected void endEntries() {
    processBatch();
    work();
  }

  @Override
  protected void endFrame(Frame frame) {
    super.endFrame(frame);
    readers.update(frame);
  }

  @Override
  public boolean catchUp() {
    boolean caughtUp = triggering.timers().advance(upstreamWatermark());
    if (caughtUp) {
      watermark = triggering.timers().inputWatermark();
    }
    return caughtUp;
  }

  @Override
  public void work() {
    triggering.timers().fireByClock();
  }

  private long deletedBefore() {
    if (!spec.expires()) {
      return Watermarks.START;
    }
    return readers.isEmpty()
        ? ReaderProgress.lessBy(
            watermark, spec.shuffle().windowing().getAllowedLateness().getMillis())
        : readers.least();
  }

  @Override
  protected void flush() {
    triggering.timers().endBundle();
    publisher.publish();
    if (watermark != upstreamWatermark()) {
      return; // Panes that the watermark covers have yet to fire.
    }
    ViewStore.Progress progress = new ViewStore.Progress(watermark, deletedBefore());
    if (!progress.equals(announced) && matters(progress)) {
      publisher.send(ViewRecord.progress(spec.number(), watermark, progress.deletedBefore()));
      announced = progress;
    }
    publisher.expire(progress.deletedBefore());
    publisher.delete();
  }

  /** The global window's readiness depends on no watermark but the last. */
  private boolean matters(ViewStore.Progress progress) {
    return spec.expires()
        || progress.watermark() > GlobalWindow.INSTANCE.maxTimestamp().getMillis();
  }

  @Override
  protected long hold() {
    return watermark;
  }

  @Override
  public long dueIn() {
    return triggering.timers().dueIn(upstreamWatermark());
  }

  @Override
  public long bundleDueIn() {
    return publisher.hasGarbage() ? 0 : NEVER;
  }
}
