package dev.millrace.internal.view;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.StoredNames;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.shuffle.ReceivingOperator;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.Senders;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import dev.millrace.internal.viewstore.ViewRecord;
import dev.millrace.internal.viewstore.ViewStore;
import dev.millrace.internal.window.TriggerRunner;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.PCollectionViews;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowingStrategy;
import org.jspecify.annotations.Nullable;

/**
 * The one writer of a view. For a singleton view, each element replaces the value. Other views are
 * grouped once more under their input's trigger, and each pane replaces the last.
 */
public final class PublishOperator extends ReceivingOperator {
  private static final byte[] ONE_KEY = {};

  private final ViewSpec spec;
  private final Publisher publisher;
  private final TriggerRunner<List<PublishFn.Entry>> triggers;
  private final UnitAssembler units;
  private final UnitAssembler.Target toTrigger;

  /**
   * Each step that reads the view sends a time. It has no more use for windows that end before that
   * time.
   */
  private final Senders readers;

  private long watermark = Watermarks.START;
  private ViewStore.@Nullable Progress announced;

  public PublishOperator(TaskContext task, Step.Publish step) {
    super(task, step);
    spec = step.view();
    WindowingStrategy<?, ?> windowing = spec.shuffle().windowing();
    publisher = new Publisher(task, spec, coding.window());
    triggers =
        new TriggerRunner<>(task, windowing, null, new PublishFn(publisher), false, new Edge());
    units = new UnitAssembler(task, coding, windowing, triggers::isExpired);
    toTrigger = new ToTrigger();
    readers = new Senders(task, 1);
    for (Stage stage : task.application().plan().stages()) {
      for (Step reader : stage.steps()) {
        if (spec.expires() && reader.views().contains(spec)) {
          StoredNames names = task.application().plan().names();
          readers.expect(stage, task.application().layout().readerNumber(stage, reader, names));
        }
      }
    }
    publisher.expire(deletedBefore());
  }

  @Override
  protected boolean takesFramesWhole() {
    return spec.access() != ViewSpec.Access.SINGLETON;
  }

  @Override
  protected void take(RunReader entry) {
    if (spec.access() != ViewSpec.Access.SINGLETON) {
      units.add(entry);
      return;
    }
    for (BoundedWindow window : entry.windows()) {
      publisher.add(window, ONE_KEY, entry.valueBytes());
      publisher.fire(window);
      publisher.clear(window);
    }
  }

  @Override
  protected void endFrame(Frame frame) {
    units.endFrame(frame, toTrigger);
    triggers.processBatch();
    work();
    super.endFrame(frame);
    readers.update(frame);
  }

  /**
   * Hands units to the trigger. It lets a processing-time trigger fire before a unit that would
   * only spoil its pane: in a burst, the next version of a map has the same keys as the last.
   */
  private final class ToTrigger implements UnitAssembler.Target {
    @SuppressWarnings("deprecation") // The ViewFn is meant for runners.
    private final boolean replacesKeys =
        spec.view().getViewFn() instanceof PCollectionViews.MapViewFn2
            && spec.access() == ViewSpec.Access.MAP
            && spec.discards();

    private byte @Nullable [] keyOfLastUnit;

    @Override
    public void small(List<WindowedValue<List<PublishFn.Entry>>> values) {
      if (replacesKeys && values.stream().anyMatch(this::repeatsKey)) {
        fireEarlierUnits();
      } else if (triggers.takesUnitsApart()) {
        triggers.processBatch();
      }
      values.forEach(value -> triggers.add(ONE_KEY, value));
      noteKey(values);
    }

    @Override
    public void large(Iterable<WindowedValue<List<PublishFn.Entry>>> values) {
      fireEarlierUnits();
      triggers.process(ONE_KEY, values);
      noteKey(values);
    }

    private boolean repeatsKey(WindowedValue<List<PublishFn.Entry>> value) {
      return value.getValue().stream().anyMatch(entry -> Arrays.equals(entry.key(), keyOfLastUnit));
    }

    private void noteKey(Iterable<WindowedValue<List<PublishFn.Entry>>> values) {
      Iterator<WindowedValue<List<PublishFn.Entry>>> first = values.iterator();
      if (first.hasNext()) {
        keyOfLastUnit = first.next().getValue().get(0).key();
      }
    }

    private void fireEarlierUnits() {
      triggers.processBatch();
      triggers.timers().fireUpToNow();
    }
  }

  @Override
  public boolean catchUp() {
    boolean caughtUp = triggers.timers().advance(upstreamWatermark());
    if (caughtUp) {
      watermark = triggers.timers().inputWatermark();
    }
    return caughtUp;
  }

  @Override
  public void work() {
    triggers.timers().fireByClock();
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
    triggers.timers().endBundle();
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

  /**
   * Returns whether readers need to hear of this progress. Whether the global window is ready
   * depends only on the final watermark.
   */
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
    return triggers.timers().dueIn(upstreamWatermark());
  }

  @Override
  public long bundleDueIn() {
    return publisher.hasGarbage() ? 0 : NEVER;
  }
}
