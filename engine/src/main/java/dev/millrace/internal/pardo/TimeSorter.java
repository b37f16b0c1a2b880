package dev.millrace.internal.pardo;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Flow;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.window.KeyedTimers;
import java.util.function.Consumer;
import org.apache.beam.runners.core.LateDataUtils;
import org.apache.beam.runners.core.StateNamespace;
import org.apache.beam.runners.core.StateNamespaces;
import org.apache.beam.runners.core.StateTag;
import org.apache.beam.runners.core.StateTags;
import org.apache.beam.runners.core.TimerInternals;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.InstantCoder;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.TimestampedValue;
import org.apache.beam.sdk.values.WindowedValue;
import org.joda.time.Duration;
import org.joda.time.Instant;

/**
 * Keeps the input of a DoFn with {@code @RequiresTimeSortedInput} until nothing earlier can come.
 * Each key's window has an ordered list, and a timer that releases the elements with the list's
 * earliest timestamp. So the DoFn's own timers fire between the elements, however far the watermark
 * leaps.
 */
final class TimeSorter {
  /**
   * This name is part of the stored format. It is short so that the timer fires before a user's
   * timer of the same time.
   */
  private static final String NAME = "<";

  private final TaskContext task;
  private final Duration lateness;
  private final RunCoding coding;
  private final KeyedTimers keyed;
  private final Consumer<WindowedValue<Object>> output;

  /** Each entry of this list is a run of one element. */
  private final StateTag<OrderedListState<byte[]>> waiting =
      StateTags.makeSystemTagInternal(StateTags.orderedList(NAME, ByteArrayCoder.of()));

  private final StateTag<ValueState<Instant>> first =
      StateTags.makeSystemTagInternal(StateTags.value(NAME + "first", InstantCoder.of()));

  TimeSorter(
      TaskContext task, Flow input, KeyedTimers keyed, Consumer<WindowedValue<Object>> output) {
    this.task = task;
    this.keyed = keyed;
    this.output = output;
    lateness = input.windowing().getAllowedLateness();
    coding = RunCoding.whole(input.coder(), input.windowing(), task.application().coders());
  }

  /** Stores an element of the current key. Its window must not have expired. */
  void add(WindowedValue<Object> element, BoundedWindow window) {
    Instant time = element.getTimestamp();
    if (lateness.getMillis() < keyed.inputWatermark() - time.getMillis()) {
      task.dropLate();
      return;
    }
    StateNamespace namespace = StateNamespaces.window(coding.window(), window);
    RunWriter run = new RunWriter(coding);
    run.addWhole(element, 0, new ByteWriter());
    keyed.state().state(namespace, waiting).add(TimestampedValue.of(run.bytes().toArray(), time));
    Instant earliest = keyed.state().state(namespace, first).read();
    if (earliest == null || time.isBefore(earliest)) {
      schedule(namespace, time);
    }
  }

  private void schedule(StateNamespace namespace, Instant time) {
    BoundedWindow window = ((StateNamespaces.WindowNamespace<?>) namespace).getWindow();
    long untilExpiry =
        LateDataUtils.garbageCollectionTime(window, lateness).getMillis() - time.getMillis();
    Instant due = time.plus(Duration.millis(Math.min(lateness.getMillis(), untilExpiry)));
    keyed.state().state(namespace, first).write(time);
    keyed.setTimer(namespace, NAME, "", due, time, TimeDomain.EVENT_TIME);
  }

  /**
   * Releases the elements that a timer stands for. Returns false, and does nothing, if the timer is
   * not the sorter's.
   */
  boolean fire(TimerInternals.TimerData timer) {
    if (!timer.getTimerId().equals(NAME) || !timer.getTimerFamilyId().isEmpty()) {
      return false;
    }
    StateNamespace namespace = timer.getNamespace();
    OrderedListState<byte[]> list = keyed.state().state(namespace, waiting);
    Instant time = timer.getOutputTimestamp();
    Instant next = null;
    for (TimestampedValue<byte[]> entry :
        list.readRange(time, Instant.ofEpochMilli(Long.MAX_VALUE))) {
      if (entry.getTimestamp().isAfter(time)) {
        next = entry.getTimestamp();
        break;
      }
      RunReader run = new RunReader(coding, new ByteReader(entry.getValue()));
      run.next();
      task.nextUnit();
      output.accept(run.element());
    }
    list.clearRange(time, time.plus(Duration.millis(1)));
    if (next == null) {
      keyed.state().state(namespace, first).clear();
    } else {
      schedule(namespace, next);
    }
    return true;
  }
}
