package dev.millrace.internal.window;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.plan.OptionalLayout;
import dev.millrace.internal.state.CountedHolds;
import dev.millrace.internal.state.KeyRoutes;
import dev.millrace.internal.state.KeyedState;
import dev.millrace.internal.state.Namespaces;
import dev.millrace.internal.state.Timers;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.task.Admission;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.TaskClock;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import java.util.function.BooleanSupplier;
import org.apache.beam.runners.core.StateNamespace;
import org.apache.beam.runners.core.TimerInternals;
import org.apache.beam.runners.core.TimerInternals.TimerData;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.CausedByDrain;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The state and timers of a keyed step, for one key at a time, and the watermarks that drive them.
 * A timer fires once its domain's time is past it.
 */
public final class KeyedTimers implements TimerInternals {
  /** The action of a timer that fires. The timer's key is already set when it does. */
  public interface Callback {
    void fire(TimerData timer);

    /**
     * Decides whether the timer may fire now, and is called before {@link #fire}. A timer that is
     * skipped is asked for again after {@link #retrySkipped}. Equal timers of other keys may be
     * skipped with it.
     */
    default Admission admit(TimerData timer) {
      return Admission.RUN;
    }
  }

  private static final TimeDomain SYNCHRONIZED = TimeDomain.SYNCHRONIZED_PROCESSING_TIME;

  /**
   * A closing pane waits at most this long for its watermark, which another input may be holding
   * back.
   */
  private static final Duration CLOSING_PATIENCE = Duration.standardSeconds(10);

  private final TaskContext task;
  private final TaskClock clock;
  private final @Nullable Coder<Object> keyCoder;
  private final Callback callback;
  private final boolean ofDoFn;
  private final CountedHolds holds;
  private final Timers timers;
  private final KeyedState state;
  private final StoredLong input;
  private final StoredLong output;

  /** This is the processing time at which the watermark last rose past skipped clock timers. */
  private final StoredLong overtakenAt;

  private byte[] key = {};
  private boolean firing;
  private boolean closing;
  private boolean usedInBundle;

  /** Processing time is this far ahead of the clock: see {@link #fireUpToNow}. */
  private long leadMillis;

  /**
   * This is the processing time at which the watermark reached the end of time. Later timers never
   * fire, or a loop of them would put the end off for ever.
   */
  private long clockEnd = Long.MAX_VALUE;

  /**
   * This is the processing time at which a new watermark arrived, while that watermark still waits
   * for the timers that were due by then.
   */
  private long riseSeenAt = Long.MAX_VALUE;

  /** The timers that were skipped hold the watermark here. It is the maximum if there are none. */
  private long skippedHold = Long.MAX_VALUE;

  /** Processing-time timers may have been skipped as the watermark rose, and still go first. */
  private boolean retrying;

  private boolean skippedByClock;

  /**
   * Opens a task's state and timers.
   *
   * @param keyCoder the coder of the keys, or null if all elements are under one key
   * @param ofDoFn whether the timers are a DoFn's, which hold the watermark at their output time
   */
  public KeyedTimers(
      TaskContext task,
      @Nullable Coder<Object> keyCoder,
      Coder<BoundedWindow> windowCoder,
      boolean ofDoFn,
      Callback callback) {
    this.task = task;
    this.clock = task.clock();
    this.keyCoder = keyCoder;
    this.callback = callback;
    this.ofDoFn = ofDoFn;
    Namespaces namespaces = new Namespaces(windowCoder);
    holds = new CountedHolds(task.rows(), 0);
    timers =
        ofDoFn
                && task.application()
                    .plan()
                    .names()
                    .uses(task.stage().steps().get(0), OptionalLayout.TIMER_BATCHES)
            ? Timers.inBatches(task.storage(), namespaces, holds)
            : new Timers(task.rows(), namespaces, ofDoFn ? holds : null);
    state = new KeyedState(task.storage(), holds, namespaces, task.application().coders());
    input = ProgressRow.KEYED_WATERMARK.open(task.rows(), 0, 0, Watermarks.START);
    output = ProgressRow.KEYED_WATERMARK.open(task.rows(), 0, 1, Watermarks.START);
    overtakenAt = ProgressRow.KEYED_WATERMARK.open(task.rows(), 0, 2, Long.MIN_VALUE);
  }

  public KeyedState state() {
    return state;
  }

  public void setKey(@Nullable Object decoded, byte[] encoded) {
    key = encoded;
    usedInBundle = true;
    state.setKey(decoded, encoded);
    KeyRoutes.claimCopy(task.rows(), encoded);
  }

  public void setKey(byte[] encoded) {
    setKey(keyCoder == null ? null : ByteReader.decode(keyCoder, encoded), encoded);
  }

  public long inputWatermark() {
    return input.get();
  }

  /**
   * Raises the input watermark, and fires the event-time timers that it has passed. Processing-time
   * timers that are due as the watermark arrives go first, since it may close their windows. At the
   * end of time all windows are closed, and the processing-time timers that are left are dropped.
   *
   * @return false if time ran out first
   */
  public boolean advance(long watermark) {
    if (watermark >= Watermarks.END) {
      clockEnd = Math.min(clockEnd, clock.processingMillis());
    }
    if (mayRise(watermark) || retrying) {
      riseSeenAt = Math.min(riseSeenAt, now());
      if (!fireDueBy(riseSeenAt, task::hasTime)) {
        riseSeenAt = Long.MAX_VALUE;
        return true;
      }
      if (dueAt(firstByClock()) <= riseSeenAt) {
        return false;
      }
    }
    if (mayRise(watermark)) {
      input.set(watermark);
      if (skippedByClock) {
        overtakenAt.raise(riseSeenAt);
      }
    }
    riseSeenAt = Long.MAX_VALUE;
    retrying = false;
    while (isBehind()) {
      if (timers.next(TimeDomain.EVENT_TIME) >= eventBound()) {
        timers.removeFirst(firstByClock());
      } else if (!fire(TimeDomain.EVENT_TIME)) {
        break;
      }
      if (!task.hasTime() && isBehind()) {
        return false;
      }
    }
    output.raise(Math.min(Watermarks.END, hold()));
    return true;
  }

  /** Starts again from the first timer, also of those that were skipped before a restart. */
  public void retrySkipped() {
    timers.rewind();
    skippedHold = Long.MAX_VALUE;
    skippedByClock = false;
    retrying = true;
  }

  /**
   * Returns whether a processing-time timer was due, and was skipped, when the watermark rose. It
   * then goes before the end of its window, however long it has waited.
   */
  public boolean wasOvertaken(TimerData timer) {
    return dueAt(timer.getDomain(), timer.getTimestamp().getMillis()) <= overtakenAt.get();
  }

  /**
   * Returns whether the input watermark may rise to this time now. The end of time waits for a
   * bundle of its own, because it fires every timer that is left, and what the step has already
   * emitted should not have to wait for that.
   */
  private boolean mayRise(long watermark) {
    return watermark > input.get() && !(watermark >= Watermarks.END && usedInBundle);
  }

  /**
   * Sets whether the current elements were fired upstream by a watermark that will close their
   * window here too. They then wait for that watermark, rather than fire an early pane a moment
   * before it.
   */
  void setClosing(boolean areClosing) {
    closing = areClosing;
  }

  public void endBundle() {
    usedInBundle = false;
  }

  /** Stores an output watermark that has gone downstream, for the task's next owner. */
  public void announced(long watermark) {
    output.raise(watermark);
  }

  private long eventBound() {
    return input.get() >= Watermarks.END ? Long.MAX_VALUE : input.get();
  }

  /** Returns whether timers are left that the input watermark has passed. */
  public boolean isBehind() {
    return timers.next(TimeDomain.EVENT_TIME) < eventBound()
        || (input.get() >= Watermarks.END && timers.next(firstByClock()) != Long.MAX_VALUE);
  }

  private TimeDomain firstByClock() {
    return dueAt(TimeDomain.PROCESSING_TIME) <= dueAt(SYNCHRONIZED)
        ? TimeDomain.PROCESSING_TIME
        : SYNCHRONIZED;
  }

  /** Returns the first reading of the clock at which a domain's next timer fires. */
  private long dueAt(TimeDomain domain) {
    return dueAt(domain, timers.next(domain));
  }

  private static long dueAt(TimeDomain domain, long time) {
    return domain == SYNCHRONIZED || time == Long.MAX_VALUE ? time : time + 1;
  }

  /** Fires the timers that the clock has passed, for as long as the task has time. */
  public void fireByClock() {
    fireByClock(task::hasTime);
  }

  /**
   * Fires all timers that the clock has reached, also those of this very millisecond. They see the
   * next millisecond as the time, because waiting for it would let only a thousand units through in
   * a second.
   */
  public void fireUpToNow() {
    leadMillis = 1;
    fireByClock(() -> true);
    leadMillis = 0;
  }

  private void fireByClock(BooleanSupplier goOn) {
    if (dueAt(firstByClock()) != Long.MAX_VALUE) {
      fireDueBy(now(), goOn);
    }
  }

  private long now() {
    return Math.min(clock.processingMillis() + leadMillis, clockEnd);
  }

  /**
   * Fires the processing-time timers that are due by the given time. Returns false if the callback
   * stopped at one.
   */
  private boolean fireDueBy(long now, BooleanSupplier goOn) {
    for (boolean hasTime = true; hasTime && dueAt(firstByClock()) <= now; ) {
      if (!fire(firstByClock())) {
        return false;
      }
      hasTime = goOn.getAsBoolean();
    }
    return true;
  }

  private boolean fire(TimeDomain domain) {
    CausedByDrain cause = domain == TimeDomain.EVENT_TIME ? task.cause() : CausedByDrain.NORMAL;
    Timers.Fired fired = timers.first(domain, cause);
    Admission admission = callback.admit(fired.timer());
    if (admission == Admission.SKIP) {
      long time = domain == TimeDomain.EVENT_TIME ? timers.next(domain) : Watermarks.END - 1;
      skippedHold = Math.min(skippedHold, time);
      skippedByClock |= domain != TimeDomain.EVENT_TIME;
      timers.skipFirst(domain);
    }
    if (admission != Admission.RUN) {
      return admission == Admission.SKIP;
    }
    timers.removeFirst(domain);
    setKey(fired.key());
    task.nextUnit();
    firing = true;
    callback.fire(fired.timer());
    firing = false;
    return true;
  }

  public long hold() {
    long firstTimer = Math.min(skippedHold, timers.next(TimeDomain.EVENT_TIME));
    return Math.min(input.get(), Math.min(holds.least(), firstTimer));
  }

  /** Returns the milliseconds until the step needs a turn, as {@link Operator#dueIn} does. */
  public long dueIn(long watermark) {
    if (mayRise(watermark) || isBehind()) {
      return 0;
    }
    long due = dueAt(firstByClock());
    return due == Long.MAX_VALUE || due > clockEnd
        ? Operator.NEVER
        : due - clock.processingMillis();
  }

  @Override
  public void setTimer(
      StateNamespace namespace,
      String id,
      String family,
      Instant target,
      Instant outputTime,
      TimeDomain domain) {
    setTimer(TimerData.of(id, family, namespace, target, outputTime, domain));
  }

  @Override
  @SuppressWarnings("deprecation") // ReduceFnRunner still calls this method.
  public void setTimer(TimerData timer) {
    if (closing && timer.getDomain() == SYNCHRONIZED) {
      Instant later = currentProcessingTime().plus(CLOSING_PATIENCE);
      timers.set(
          key,
          TimerData.of(
              timer.getTimerId(),
              timer.getTimerFamilyId(),
              timer.getNamespace(),
              later,
              timer.getOutputTimestamp(),
              SYNCHRONIZED));
    } else {
      timers.set(key, timer);
    }
  }

  @Override
  public void deleteTimer(StateNamespace namespace, String id, String family, TimeDomain domain) {
    timers.delete(key, namespace, family, id, domain);
  }

  @Override
  @SuppressWarnings("deprecation") // The interface still demands this method.
  public void deleteTimer(StateNamespace namespace, String id, String family) {
    for (TimeDomain domain : TimeDomain.values()) {
      deleteTimer(namespace, id, family, domain);
    }
  }

  @Override
  @SuppressWarnings("deprecation") // Triggers still call this method.
  public void deleteTimer(TimerData timer) {
    deleteTimer(
        timer.getNamespace(), timer.getTimerId(), timer.getTimerFamilyId(), timer.getDomain());
  }

  /**
   * Deletes the processing-time timers of a window that has expired. They would be ignored when
   * they fire, and would hold the watermark back until then.
   */
  public void deleteClockTimers(StateNamespace namespace) {
    timers.deleteAll(key, namespace, TimeDomain.PROCESSING_TIME);
    timers.deleteAll(key, namespace, SYNCHRONIZED);
  }

  @Override
  public Instant currentProcessingTime() {
    return Instant.ofEpochMilli(clock.processingMillis() + leadMillis);
  }

  /**
   * Returns the time that drives the trigger which continues a processing-time trigger downstream.
   * This time is past the clock while a timer fires, and at the beginning of time for an element.
   * So that trigger fires once for all elements that arrived together, and at once, even if the
   * clock stands still. A DoFn gets the clock's own time.
   */
  @Override
  public Instant currentSynchronizedProcessingTime() {
    if (ofDoFn) {
      return currentProcessingTime();
    }
    return firing
        ? Instant.ofEpochMilli(clock.processingMillis() + leadMillis + 1)
        : BoundedWindow.TIMESTAMP_MIN_VALUE;
  }

  @Override
  public Instant currentInputWatermarkTime() {
    return Instant.ofEpochMilli(input.get());
  }

  /**
   * Returns what the output watermark will be when the bundle ends, so that no pane depends on
   * where a bundle ends.
   */
  @Override
  public Instant currentOutputWatermarkTime() {
    return Instant.ofEpochMilli(output.get());
  }
}
