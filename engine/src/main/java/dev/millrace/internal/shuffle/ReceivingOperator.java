package dev.millrace.internal.shuffle;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;

/**
 * The operator behind a shuffle. Unlike the others, it sees its input watermark move within a
 * bundle, in step with the elements.
 */
public abstract class ReceivingOperator extends Operator {
  protected final RunCoding coding;
  private final Senders senders;

  protected ReceivingOperator(TaskContext task, Step.Receiving step) {
    super(task, step.name());
    coding = RunCoding.of(step.shuffle(), task.application().coders());
    senders = new Senders(task, 0);
    for (Stage stage : task.application().plan().senders(step.shuffle())) {
      senders.expect(stage, task.application().layout().senderNumber(stage));
    }
  }

  /** Returns whether a turn must not end between a frame's first entry and {@link #endFrame}. */
  protected boolean takesFramesWhole() {
    return false;
  }

  /** Takes the entry at the cursor. */
  protected abstract void take(RunReader entry);

  /**
   * Finishes the work on all entries taken so far. It is called after the last entry of a frame, or
   * of a turn.
   */
  protected void endEntries() {}

  /** Takes a frame's watermark, after all of the frame's entries. */
  protected void endFrame(Frame frame) {
    senders.update(frame);
  }

  /** Returns the least watermark of the senders. */
  public final long upstreamWatermark() {
    return senders.least();
  }

  @Override
  protected long hold() {
    return upstreamWatermark();
  }

  /** Returns the sender that keeps {@link #upstreamWatermark} where it is. */
  public final Hold upstreamHeldBy() {
    return senders.heldBy();
  }

  @Override
  public Hold heldBy() {
    return outputWatermark() < upstreamWatermark() ? Hold.step(name()) : upstreamHeldBy();
  }
}
