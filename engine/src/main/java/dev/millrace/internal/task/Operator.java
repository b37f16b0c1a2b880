package dev.millrace.internal.task;

import dev.millrace.internal.progress.TaskProgress.Hold;
import org.apache.beam.sdk.values.WindowedValue;

/**
 * One step of one task. All calls come from one thread, in this order:
 *
 * <ol>
 *   <li>The constructor, and then {@link #resume}, may read the store, but neither write it nor
 *       emit.
 *   <li>Turns are any mix of {@link #accept}, {@link #catchUp} and {@link #work}.
 *   <li>{@link #endBundle} comes before each commit, for upstream operators first. More turns
 *       follow.
 *   <li>{@link #close} may come at any time. After a failure it is the only call.
 * </ol>
 */
public abstract class Operator {
  public static final long NEVER = Long.MAX_VALUE;

  protected final TaskContext task;
  private final String name;
  private final int index;
  private int passes;
  private long inputWatermark = Watermarks.START;
  private long outputWatermark = Watermarks.START;

  protected Operator(TaskContext task, String name) {
    this.task = task;
    this.name = name;
    this.index = task.indexOf(name);
  }

  public final String name() {
    return name;
  }

  /** Makes this the running step. Give the result to {@link TaskContext#enter} afterwards. */
  protected final int enter() {
    return task.enter(index);
  }

  /**
   * Tells a new operator a time that its input had not passed when the task last ran, and returns
   * such a time for its output. The watermarks themselves move only when a bundle ends.
   */
  public long resume(long input) {
    return Math.min(input, hold());
  }

  /** Takes an element from an operator of the same task. */
  public final void accept(WindowedValue<Object> element) {
    int caller = enter();
    passes++;
    try {
      receive(element);
    } catch (Throwable thrown) {
      throw task.fail(name, thrown);
    } finally {
      passes++;
      task.enter(caller);
    }
  }

  /**
   * Returns the count of entries to {@link #accept} and exits from it. Another thread may call
   * this, and gets a recent count.
   */
  public final int passes() {
    return passes;
  }

  protected void receive(WindowedValue<Object> element) throws Exception {
    throw new IllegalStateException(name + " takes no elements.");
  }

  /**
   * Does the work that must precede further input, such as firing the timers that the watermark has
   * passed, for as long as the task has time.
   *
   * @return whether nothing of that kind is left
   */
  public boolean catchUp() {
    return true;
  }

  /** Does what has come due by the clock, for as long as the task has time. */
  public void work() {}

  /**
   * Returns the milliseconds until the operator needs a turn or should be asked again. It must be
   * cheap, and change no state.
   */
  public long dueIn() {
    return NEVER;
  }

  /**
   * Returns the milliseconds until a bundle should end, although there may be no work for a turn.
   */
  public long bundleDueIn() {
    return NEVER;
  }

  /** Emits or stores all that the operator has on the heap, and then moves its watermarks. */
  public final void endBundle(long input) {
    inputWatermark = Math.max(inputWatermark, input);
    flush();
    outputWatermark = Math.max(outputWatermark, Math.min(inputWatermark, hold()));
    announce();
  }

  protected void flush() {}

  /**
   * Returns the time that the output watermark may not pass. For a source, that is its watermark.
   */
  protected long hold() {
    return Watermarks.END;
  }

  /** Tells other stages of the new output watermark. */
  protected void announce() {}

  /** Returns what keeps the output watermark where it is, given that no operator upstream does. */
  public Hold heldBy() {
    return Hold.step(name);
  }

  /** Returns whether elements wait in front of this operator, for a side input or a call. */
  public boolean hasWaiting() {
    return false;
  }

  /** Returns whether this operator will never emit again. */
  public boolean isDone() {
    return outputWatermark >= Watermarks.END;
  }

  /**
   * Returns the input watermark as of the last bundle's end. For an operator that no other feeds,
   * it is the end of time.
   */
  public final long inputWatermark() {
    return inputWatermark;
  }

  public final long outputWatermark() {
    return outputWatermark;
  }

  public void close() {}
}
