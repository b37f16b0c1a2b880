package dev.millrace.internal.pardo;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.state.CountedHolds;
import dev.millrace.internal.store.RowHeap;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.task.Watermarks;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.WindowedValue;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished work of a splittable DoFn, in the order of the time at which it is due.
 *
 * <p>The row {@code RESTRICTION | due | id} holds a restriction's watermark hold; a flags byte (1 a
 * drain has truncated it, 2 paused); if paused, the count of records read; the watermark
 * estimator's state, sized; and a run with the element and its restriction.
 */
final class Restrictions {
  private static final int TRUNCATED = 1;
  private static final int PAUSED = 2;

  /**
   * One restriction that has yet to be processed.
   *
   * @param recordsRead how many records a paused source has read (see {@link SourceTracker}), and
   *     otherwise 0
   * @param element a pair of the DoFn's element and the restriction, in one window
   */
  record Work(
      long id,
      long due,
      long hold,
      boolean truncated,
      long recordsRead,
      @Nullable Object estimatorState,
      WindowedValue<KV<Object, Object>> element) {
    BoundedWindow window() {
      return element.getWindows().iterator().next();
    }

    Work dueAt(long millis) {
      return new Work(id, millis, hold, truncated, recordsRead, estimatorState, element);
    }

    long windowEnd() {
      return window().maxTimestamp().getMillis();
    }
  }

  private final TaskContext task;
  private final RunCoding coding;
  private final Coder<Object> stateCoder;
  private final RowHeap queue;
  private final CountedHolds holds;
  private final CountedHolds windowEnds;

  Restrictions(TaskContext task, RunCoding coding, Coder<Object> stateCoder) {
    this.task = task;
    this.coding = coding;
    this.stateCoder = task.application().coders().stored(stateCoder);
    queue = new RowHeap(task.rows(), Table.RESTRICTION.key().toArray());
    holds = new CountedHolds(task.rows(), 0);
    windowEnds = new CountedHolds(task.rows(), 1);
  }

  void add(Work work) {
    RunWriter run = new RunWriter(coding);
    run.addWhole(work.element(), 0, new ByteWriter());
    boolean paused = work.recordsRead() > 0;
    ByteWriter value = new ByteWriter().sortable(work.hold());
    value.u8((work.truncated() ? TRUNCATED : 0) | (paused ? PAUSED : 0));
    if (paused) {
      value.varint(work.recordsRead());
    }
    value.sized(ByteWriter.encode(stateCoder, work.estimatorState())).raw(run.bytes());
    ByteWriter key = Table.RESTRICTION.key().sortable(work.due()).sortable(work.id());
    queue.insert(key.toArray(), value.toArray());
    holds.add(work.hold());
    windowEnds.add(work.windowEnd());
  }

  /**
   * Returns when the first restriction is due, in epoch milliseconds, or {@link Long#MAX_VALUE} if
   * there is none.
   */
  long firstDue() {
    byte[] key = queue.leastKey();
    return key == null ? Long.MAX_VALUE : Table.read(key).sortable();
  }

  boolean isFirstTruncated() {
    byte[] value = requireNonNull(task.rows().get(requireNonNull(queue.leastKey())));
    return (value[Long.BYTES] & TRUNCATED) != 0;
  }

  Work first() {
    byte[] key = requireNonNull(queue.leastKey());
    ByteReader value = new ByteReader(requireNonNull(task.rows().get(key)));
    long hold = value.sortable();
    int flags = value.u8();
    long recordsRead = (flags & PAUSED) == 0 ? 0 : value.varint();
    Object state = value.sizedReader().value(stateCoder);
    RunReader run = new RunReader(coding, value);
    run.next();
    ByteReader place = Table.read(key);
    long due = place.sortable();
    boolean truncated = (flags & TRUNCATED) != 0;
    return new Work(
        place.sortable(), due, hold, truncated, recordsRead, state, Untyped.cast(run.element()));
  }

  /** Deletes the restriction that {@link #first} has returned. */
  void removeFirst(Work work) {
    queue.delete(requireNonNull(queue.leastKey()));
    holds.remove(work.hold());
    windowEnds.remove(work.windowEnd());
  }

  /** Passes over the first restriction until {@link #rewind}. It keeps its holds. */
  void skipFirst() {
    queue.skipLeast();
  }

  void rewind() {
    queue.rewind();
  }

  /**
   * Returns the earliest hold. It stays short of the end of time while any restriction is left,
   * whatever that restriction's watermark estimator says.
   */
  long hold() {
    long least = holds.least();
    return least == Long.MAX_VALUE ? Watermarks.END : Math.min(least, Watermarks.END - 1);
  }

  /**
   * Returns the earliest end of a restriction's window. The side inputs of that window are still
   * read, even if the watermark estimator has passed it.
   */
  long firstWindowEnd() {
    return windowEnds.least();
  }
}
