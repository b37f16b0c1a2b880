package dev.millrace.internal.pardo;

import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.task.Admission;
import dev.millrace.internal.task.Elements;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.task.Watermarks;
import dev.millrace.internal.view.WaitingWork;
import dev.millrace.internal.window.KeyedTimers;
import org.apache.beam.runners.core.StateNamespaces;
import org.apache.beam.runners.core.StatefulDoFnRunner;
import org.apache.beam.runners.core.TimerInternals;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.transforms.reflect.DoFnSignatures;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowingStrategy;
import org.jspecify.annotations.Nullable;

/** A ParDo with state or timers. Elements that wait for a view hold the timers back as well. */
public final class StatefulOperator extends ReceivingFnOperator {
  private static final byte[] NO_KEY = {};

  private final KeyedTimers keyed;
  private final long outputAtOpening;
  private final FnInstance fn;
  private final WindowCleanup cleanup;
  private final StatefulDoFnRunner<Object, Object, BoundedWindow> runner;
  private final @Nullable TimeSorter sorter;
  private final WaitingWork waitingTimers;
  private boolean discarded;

  public StatefulOperator(TaskContext task, Step.Stateful step, TaggedOutputs outputs) {
    super(task, step, step.fn().input().coder());
    WindowingStrategy<?, ?> windowing = step.shuffle().windowing();
    keyed = new KeyedTimers(task, coding.key(), coding.window(), true, new Firing());
    outputAtOpening = keyed.currentOutputWatermarkTime().getMillis();
    fn = new FnInstance(task, step.fn(), sideInputs, outputs, keyed);
    cleanup = new WindowCleanup(fn.fn(), windowing, keyed);
    runner =
        new StatefulDoFnRunner<>(
            fn.runner(),
            Untyped.cast(step.fn().input().coder()),
            new FnInstance.Context(task, keyed),
            windowing,
            cleanup,
            cleanup::clear,
            false);
    sorter =
        DoFnSignatures.signatureForDoFn(fn.fn()).processElement().requiresTimeSortedInput()
            ? new TimeSorter(task, step.fn().input(), keyed, this::call)
            : null;
    waitingTimers = sideInputs.waitingWork();
    if (!sideInputs.isEmpty()) {
      keyed.retrySkipped();
    }
  }

  @Override
  FnInstance fn() {
    return fn;
  }

  @Override
  protected void take(RunReader entry) {
    WindowedValue<Object> element = entry.element();
    if (sideInputs.admits(element)) {
      process(element, entry.keyBytes());
    }
  }

  @Override
  void process(WindowedValue<Object> element) {
    Coder<Object> keyCoder = coding.key();
    process(element, keyCoder == null ? NO_KEY : ByteWriter.encode(keyCoder, keyOf(element)));
  }

  private @Nullable Object keyOf(WindowedValue<Object> element) {
    return element.getValue() instanceof KV<?, ?> pair ? pair.getKey() : null;
  }

  private void process(WindowedValue<Object> element, byte[] key) {
    BoundedWindow window = RunWriter.onlyWindow(element);
    if (window == null) {
      Elements.inEachWindow(element).forEach(inOneWindow -> process(inOneWindow, key));
    } else if (cleanup.expiryOf(window) < keyed.inputWatermark()) {
      task.dropLate();
    } else {
      keyed.setKey(keyOf(element), key);
      if (sorter == null) {
        call(element);
      } else {
        sorter.add(element, window);
      }
    }
  }

  private void call(WindowedValue<Object> element) {
    if (cleanup.isNeeded()) {
      cleanup.setForWindow(element, element.getWindows().iterator().next());
    }
    fn.process(element);
  }

  private final class Firing implements KeyedTimers.Callback {
    @Override
    public Admission admit(TimerInternals.TimerData timer) {
      return isTooLate(timer) ? Admission.RUN : sideInputs.admitWork(windowOf(timer));
    }

    @Override
    public void fire(TimerInternals.TimerData timer) {
      onTimer(timer);
    }
  }

  private static BoundedWindow windowOf(TimerInternals.TimerData timer) {
    return ((StateNamespaces.WindowNamespace<?>) timer.getNamespace()).getWindow();
  }

  private void onTimer(TimerInternals.TimerData timer) {
    if (isTooLate(timer) || (sorter != null && sorter.fire(timer))) {
      return;
    }
    BoundedWindow window = windowOf(timer);
    Object key = keyed.state().getKey();
    if (timer.getTimerFamilyId().isEmpty()
        && cleanup.isForWindow(
            timer.getTimerId(), window, timer.getTimestamp(), timer.getDomain())) {
      fn.ensureBundle();
      FnInstance.onTimer(runner, timer, key, window);
    } else {
      fn.onTimer(timer, key, window);
    }
  }

  /** Returns whether a processing-time timer has come due only after the end of its window. */
  private boolean isTooLate(TimerInternals.TimerData timer) {
    return timer.getDomain() != TimeDomain.EVENT_TIME
        && cleanup.expiryOf(windowOf(timer)) < keyed.inputWatermark()
        && !keyed.wasOvertaken(timer);
  }

  private long watermark() {
    return Math.min(upstreamWatermark(), sideInputs.hold());
  }

  @Override
  public boolean catchUp() {
    if (waitingTimers.retry()) {
      keyed.retrySkipped();
    }
    if (!sideInputs.release() || (!waitingTimers.stopsAll() && !keyed.advance(watermark()))) {
      return false;
    }
    if (keyed.inputWatermark() >= Watermarks.END
        && !keyed.isBehind()
        && waitingTimers.isEmpty()
        && !discarded) {
      keyed.state().discardAll();
      discarded = true;
    }
    return true;
  }

  @Override
  protected void endEntries() {
    work();
  }

  @Override
  public void work() {
    if (!waitingTimers.stopsAll()) {
      keyed.fireByClock();
    }
  }

  @Override
  public long dueIn() {
    long timers = waitingTimers.stopsAll() ? NEVER : keyed.dueIn(watermark());
    return Math.min(sideInputs.dueIn(), timers);
  }

  @Override
  protected long hold() {
    // A timer can be set for a time that the output has passed, and must not take it back.
    return Math.max(outputAtOpening, keyed.hold());
  }

  @Override
  protected void announce() {
    keyed.endBundle();
    keyed.announced(outputWatermark());
    sideInputs.announce(outputWatermark());
  }
}
