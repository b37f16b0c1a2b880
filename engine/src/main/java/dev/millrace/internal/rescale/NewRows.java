package dev.millrace.internal.rescale;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.internal.store.Page;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows of a stage's new tasks, and makes the two kinds that follow from the others: the
 * counter of ids, and the counts of holds.
 */
final class NewRows {
  private static final int MOST_HOLDS_ON_THE_HEAP = 50_000;

  private final List<Rows> tasks = new ArrayList<>();
  private final long[] lastIds;

  /** The key of a row here is the byte 0, a task, the key of its hold, and a batch's number. */
  private final Rows holdBatches;

  private final Map<ByteKey, Long> holds = new HashMap<>();
  private long batches;
  private long watermarkHolds;

  NewRows(int count, NewTasks output, Scratch scratch) {
    for (int task = 0; task < count; task++) {
      tasks.add(new LargeRows(new Changelog(output, task), Long.MAX_VALUE));
    }
    lastIds = new long[count];
    holdBatches = scratch.newSpace();
  }

  int count() {
    return tasks.size();
  }

  /** Returns a task's rows, which can be written but always read as empty. */
  Rows of(int task) {
    return tasks.get(task);
  }

  /** Returns the task that a sender would choose for a key with this hash. */
  int taskOf(int hash) {
    return Math.floorMod(hash, count());
  }

  long newId(int task) {
    return ++lastIds[task];
  }

  /** Counts one more hold of a cell, a timer or a restriction. */
  void holdWatermark(int task, long time) {
    hold(task, Table.HOLD.key().u8(0), time);
    watermarkHolds++;
  }

  /** Counts one more hold in the set whose rows start with this key. */
  void hold(int task, ByteWriter set, long time) {
    ByteWriter key = new ByteWriter().u8(0).sortable(task).raw(set).sortable(time);
    holds.merge(new ByteKey(key.toArray()), 1L, Long::sum);
    if (holds.size() > MOST_HOLDS_ON_THE_HEAP) {
      saveHolds();
    }
  }

  private void saveHolds() {
    batches++;
    holds.forEach(
        (key, count) ->
            holdBatches.put(
                new ByteWriter().raw(key.bytes()).sortable(batches).toArray(),
                new ByteWriter().varint(count).toArray()));
    holds.clear();
  }

  /**
   * Writes the last rows, and returns how often {@link #holdWatermark} was called.
   *
   * @param lastOldId the greatest id of any old task. Ids also order the entries of collections, so
   *     no task may give out a lower one.
   */
  long finish(long lastOldId) {
    for (int task = 0; task < count(); task++) {
      new StoredLong(of(task), Table.IDS.key().toArray(), 0)
          .set(Math.max(lastOldId, lastIds[task]));
    }
    saveHolds();

    byte[] current = {};
    long count = 0;
    for (Iterator<StoredRow> rows = holdBatches.withPrefix(new byte[] {0}); rows.hasNext(); ) {
      StoredRow row = rows.next();
      byte[] hold = Arrays.copyOf(row.key(), row.key().length - Long.BYTES);
      if (!Arrays.equals(hold, current)) {
        writeHold(current, count);
        current = hold;
        count = 0;
      }
      count += new ByteReader(row.value()).varint();
    }
    writeHold(current, count);
    return watermarkHolds;
  }

  private void writeHold(byte[] hold, long count) {
    if (count > 0) {
      ByteReader key = new ByteReader(hold, 1);
      of((int) key.sortable()).insert(key.rest(), new ByteWriter().varint(count).toArray());
    }
  }

  private record Changelog(NewTasks output, int task) implements Rows {
    @Override
    public byte @Nullable [] get(byte[] key) {
      return null;
    }

    @Override
    public void put(byte[] key, byte[] value) {
      output.row(task, key, value);
    }

    @Override
    public void insert(byte[] key, byte[] value) {
      put(key, value);
    }

    @Override
    public void delete(byte[] key) {
      output.row(task, key, null);
    }

    @Override
    public Page scan(byte[] from, byte[] to, int limit) {
      return new Page(List.of(), null);
    }
  }
}
