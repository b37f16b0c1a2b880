package dev.millrace.internal.view;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.shuffle.Coding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.internal.store.RowQueue;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.TaskContext;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.WindowedValue;
import org.jspecify.annotations.Nullable;

/**
 * The elements that wait for one set of side windows, in order, as runs in a {@link RowQueue}.
 *
 * <p>The queue's name is the step's hash and a key part of the side windows. {@code WAITING | name}
 * holds the earliest timestamp, how many elements of the first run have left, and the main window
 * of one element.
 */
final class Waiting {
  private static final int RUN_BYTES = 32 << 10;

  private final TaskContext task;
  private final Coding coding;
  private final byte[] row;
  private final RowQueue queue;
  private final BoundedWindow window;
  private long hold;
  private long left;
  private @Nullable RunWriter unsaved;

  private Waiting(
      TaskContext task, Coding coding, byte[] name, BoundedWindow window, long hold, long left) {
    this.task = task;
    this.coding = coding;
    this.row = Table.WAITING.key().raw(name).toArray();
    this.queue = new RowQueue(task.rows(), name);
    this.window = window;
    this.hold = hold;
    this.left = left;
  }

  static Waiting create(TaskContext task, Coding coding, byte[] name, BoundedWindow window) {
    return new Waiting(task, coding, name, window, Long.MAX_VALUE, 0);
  }

  static Waiting open(TaskContext task, Coding coding, StoredRow row) {
    ByteReader value = new ByteReader(row.value());
    long hold = value.sortable();
    long left = value.varint();
    byte[] name = Table.read(row.key()).rest();
    return new Waiting(task, coding, name, value.value(coding.window()), hold, left);
  }

  /** A main window that maps to the side windows. */
  BoundedWindow window() {
    return window;
  }

  long hold() {
    return hold;
  }

  /** Returns about how many bytes it added. They may be on the heap until {@link #save}. */
  int add(WindowedValue<Object> element, ByteWriter buffer) {
    RunWriter run = unsaved == null ? new RunWriter(coding) : unsaved;
    unsaved = run;
    run.addWhole(element, task.unit(), buffer);
    LargeRows.checkSize("An element", buffer.size(), task.application().maxElementBytes());
    hold = Math.min(hold, element.getTimestamp().getMillis());
    if (run.bytes().size() >= RUN_BYTES) {
      save();
    }
    return buffer.size() + 4;
  }

  void save() {
    if (unsaved != null) {
      queue.add(unsaved.bytes().toArray());
      unsaved = null;
      saveRow();
    }
  }

  private void saveRow() {
    ByteWriter value = new ByteWriter().sortable(hold).varint(left);
    task.rows().put(row, value.value(coding.window(), window).toArray());
  }

  /** Hands elements on while the task has time. Returns whether none is left. */
  boolean release(java.util.function.Consumer<WindowedValue<Object>> target) {
    save();
    for (boolean hasTime = true; !queue.isEmpty(); left = 0) {
      RunReader run = new RunReader(coding, new ByteReader(queue.peek()));
      for (long skipped = 0; skipped < left; skipped++) {
        run.next();
      }
      for (; run.hasNext(); hasTime = task.hasTime(), left++) {
        if (!hasTime) {
          saveRow();
          return false;
        }
        run.next();
        if (run.startsUnit()) {
          task.nextUnit();
        }
        target.accept(run.element());
      }
      queue.removeFirst();
    }
    task.rows().delete(row);
    return true;
  }
}
