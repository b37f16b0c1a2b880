package dev.millrace.internal.shuffle;

import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * The operator behind a shuffle. Unlike the others, it sees its input watermark move within a
 * bundle, in step with the elements.
 */
public abstract class ReceivingOperator extends Operator {
  protected final RunCoding coding;
  private final Senders senders;

  /** This is set if the watermark comes from another task's {@link WatermarkRelay}. */
  private final boolean followsRelay;

  private final @Nullable WatermarkRelay relay;

  protected ReceivingOperator(TaskContext task, Step.Receiving step) {
    super(task, step.name());
    coding = RunCoding.of(step.shuffle(), task.application().coders());
    senders = new Senders(task, 0);
    boolean relayed = task.application().flow().isRelayed(step.shuffle());
    followsRelay = relayed && task.partition() != WatermarkRelay.PARTITION;
    relay = relayed && !followsRelay ? new WatermarkRelay(task, senders) : null;
    if (!followsRelay) {
      expect(task, step.shuffle(), senders);
    }
  }

  private static void expect(TaskContext task, Shuffle shuffle, Senders senders) {
    for (Stage stage : task.application().plan().senders(shuffle)) {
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
    // A frame that was sent before the shuffle had a relay brings its sender's own watermark.
    if (senders.isEmpty() && frame.watermark().isPresent() && frame.sender() != Frame.ALL_SENDERS) {
      expect(task, task.stage().shuffle().orElseThrow(), senders);
    }
    senders.update(frame);
  }

  /** Sends the senders' watermark on, if this task does that for the others of its stage. */
  public final void relayWatermark() {
    if (relay != null) {
      relay.endBundle();
    }
  }

  /** Returns the milliseconds until {@link #relayWatermark} has something to send. */
  public final long relayDueIn() {
    return relay == null ? NEVER : relay.dueIn();
  }

  /** Returns the least watermark of the senders. */
  public final long upstreamWatermark() {
    return senders.least();
  }

  /** The holds of stored windows are not all known yet, so this gives their upper bound. */
  @Override
  public final long resume(long input) {
    return upstreamWatermark();
  }

  @Override
  protected long hold() {
    return upstreamWatermark();
  }

  /** Returns the sender that keeps {@link #upstreamWatermark} where it is. */
  public final Hold upstreamHeldBy() {
    return followsRelay
        ? new Hold(TaskProgress.Kind.SENDER, task.stage().id(), WatermarkRelay.PARTITION, "")
        : senders.heldBy();
  }

  @Override
  public Hold heldBy() {
    return outputWatermark() < upstreamWatermark() ? Hold.step(name()) : upstreamHeldBy();
  }
}
