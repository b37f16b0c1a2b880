package dev.millrace.internal.shuffle;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * Feeds a shuffle's frames to its {@link ReceivingOperator}. It can stop in the middle of a frame,
 * and go on there after a restart. The row {@code FRAME_PART | sender | partition | index} keeps
 * each part of a large run until the run's last entry has been taken.
 */
public final class FrameReceiver {
  private final TaskContext task;
  private final ReceivingOperator operator;
  private final StoredLong taken;

  /**
   * This is the cursor in the frame that was left unfinished, or null if there is no such frame.
   */
  private @Nullable RunReader entries;

  public FrameReceiver(TaskContext task, ReceivingOperator operator) {
    this.task = task;
    this.operator = operator;
    taken = ProgressRow.ENTRIES_TAKEN.open(task.rows(), 0, 0, 0);
  }

  /**
   * Hands a frame's entries to the operator. Returns false if time ran out, and the caller must
   * then pass the same record again.
   */
  public boolean receive(byte[] record) {
    Frame frame = Frame.decode(record);
    if (frame.part()) {
      task.rows().put(partKey(frame, frame.earlierParts()), frame.run().rest());
      task.flow().took(record.length);
      return true;
    }
    if (frame.draining()) {
      task.sawDrain();
    }
    RunReader run = entries == null ? open(frame) : entries;
    long count = taken.get();
    boolean whole = operator.takesFramesWhole();
    for (boolean goOn = true; goOn && run.hasNext(); goOn = whole || task.hasTime(), count++) {
      run.next();
      if (run.startsUnit()) {
        task.nextUnit();
      }
      task.countElement();
      operator.take(run);
    }
    operator.endEntries();
    entries = run.hasNext() ? run : null;
    taken.set(run.hasNext() ? count : 0);
    if (run.hasNext()) {
      return false;
    }
    for (int part = 0; part < frame.earlierParts(); part++) {
      task.rows().delete(partKey(frame, part));
    }
    task.flow().took(record.length);
    operator.endFrame(frame);
    return true;
  }

  private RunReader open(Frame frame) {
    ByteReader bytes = frame.run();
    if (frame.earlierParts() > 0) {
      ByteWriter whole =
          new ByteWriter(frame.earlierParts() * LargeRows.PART_BYTES + bytes.available());
      for (int part = 0; part < frame.earlierParts(); part++) {
        whole.raw(requireNonNull(task.rows().get(partKey(frame, part))));
      }
      bytes = new ByteReader(whole.raw(bytes.rest()).array(), 0, whole.size());
    }
    RunReader run = new RunReader(operator.coding, bytes);
    for (long skipped = 0; skipped < taken.get(); skipped++) {
      run.next();
    }
    return run;
  }

  /** Returns the key of the row that keeps one of the earlier parts of a frame's run. */
  public static byte[] partKey(Frame frame, int index) {
    ByteWriter key = Table.FRAME_PART.key().sortable(frame.sender());
    return key.varint(frame.partition()).varint(index).toArray();
  }
}
