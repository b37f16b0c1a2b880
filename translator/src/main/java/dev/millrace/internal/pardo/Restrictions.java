package dev.millrace.internal.pardo;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.shuffle.Coding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.state.Holds;
import dev.millrace.internal.store.RowHeap;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.task.Watermarks;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.WindowedValue;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished work of a splittable DoFn, by the time at which it is due.
 *
 * <p>{@code RESTRICTION | due | id} holds its hold; a byte that is 1 once a drain has truncated it;
 * the estimator's state, sized; and a run with the element and its restriction.
 */
final class Restrictions {
  /**
   * A restriction.
   *
   * @param element in one window, with the DoFn's element as key and the restriction as value
   */
  record Work(
      long due,
      long hold,
      boolean truncated,
      @Nullable Object estimatorState,
      WindowedValue<KV<Object, Object>> element) {
    long windowEnd() {
      return element.getWindows().iterator().next().maxTimestamp().getMillis();
    }
  }

  private final TaskContext task;
  private final Coding coding;
  private final Coder<Object> stateCoder;
  private final RowHeap queue;
  private final Holds holds;
  private final Holds windowEnds;

  Restrictions(TaskContext task, Coding coding, Coder<Object> stateCoder) {
    this.task = task;
    this.coding = coding;
    this.stateCoder = task.application().coders().stored(stateCoder);
    queue = new RowHeap(task.rows(), Table.RESTRICTION.key().toArray());
    holds = new Holds(task.rows(), 0);
    windowEnds = new Holds(task.rows(), 1);
  }

  void add(Work work) {
    RunWriter run = new RunWriter(coding);
    run.addWhole(work.element(), 0, new ByteWriter());
    ByteWriter value = new ByteWriter().sortable(work.hold()).u8(work.truncated() ? 1 : 0);
    value.sized(ByteWriter.encode(stateCoder, work.estimatorState())).raw(run.bytes());
    ByteWriter key = Table.RESTRICTION.key().sortable(work.due()).sortable(task.storage().newId());
    queue.insert(key.toArray(), value.toArray());
    holds.add(work.hold());
    windowEnds.add(work.windowEnd());
  }

  /** When the first is due, in epoch milliseconds, or {@link Long#MAX_VALUE} if there is none. */
  long firstDue() {
    byte[] key = queue.leastKey();
    return key == null ? Long.MAX_VALUE : Table.read(key).sortable();
  }

  boolean isFirstTruncated() {
    return requireNonNull(task.rows().get(requireNonNull(queue.leastKey())))[Long.BYTES] == 1;
  }

  Work takeFirst() {
    byte[] key = requireNonNull(queue.leastKey());
    ByteReader value = new ByteReader(requireNonNull(task.rows().get(key)));
    long hold = value.sortable();
    boolean truncated = value.u8() == 1;
    Object state = value.sizedReader().value(stateCoder);
    RunReader run = new RunReader(coding, value);
    run.next();
    Work work =
        new Work(Table.read(key).sortable(), hold, truncated, state, Untyped.cast(run.element()));
    queue.delete(key);
    holds.remove(hold);
    windowEnds.remove(work.windowEnd());
    return work;
  }

  /** Short of the end of time while any is left, whatever its estimator says. */
  long hold() {
    return Math.min(holds.least(), queue.leastKey() == null ? Watermarks.END : Watermarks.END - 1);
  }

  /** An estimator may pass the element's window, whose side inputs are still read. */
  long firstWindowEnd() {
    return windowEnds.least();
  }
}
