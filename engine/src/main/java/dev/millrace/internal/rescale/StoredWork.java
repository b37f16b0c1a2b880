package dev.millrace.internal.rescale;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.RowQueue;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.Untyped;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;

/**
 * Moves the elements that a stage has taken and not finished: restrictions, those that wait for a
 * view, and those whose calls on workers are open. In front of a step with state they follow their
 * keys. Elsewhere any task can finish them, and each old task's stay together and in order.
 */
final class StoredWork {
  private static final int WINDOW_ENDS = 1;
  private static final int WAITING_HOLDS = 2;
  private static final int CALL_HOLDS = 3;
  private static final int PAUSED = 2;

  private final List<Rows> oldTasks;
  private final NewRows output;
  private final Scratch scratch;
  private final ValueCoders coders;

  StoredWork(List<Rows> oldTasks, NewRows output, Scratch scratch, ValueCoders coders) {
    this.oldTasks = oldTasks;
    this.output = output;
    this.scratch = scratch;
    this.coders = coders;
  }

  /** Moves what is stored for a step, whose rows have the given number. */
  void move(Step.Calling step, long number) {
    if (step instanceof Step.Splittable splittable) {
      restrictions(RunCoding.of(splittable.shuffle(), coders));
    }
    calls(number);
    // The rows here are the names of the queues, each followed by an old task that has it.
    Rows names = scratch.newSpace();
    byte[] prefix = Table.WAITING.key().sortable(number).toArray();
    for (int task = 0; task < oldTasks.size(); task++) {
      for (Iterator<StoredRow> rows = oldTasks.get(task).withPrefix(prefix); rows.hasNext(); ) {
        StoredRow row = rows.next();
        names.put(new ByteWriter().raw(row.key()).sortable(task).toArray(), row.value());
      }
    }
    MergedQueue queue = null;
    for (Iterator<StoredRow> rows = names.withPrefix(prefix); rows.hasNext(); ) {
      StoredRow row = rows.next();
      int end = row.key().length - Long.BYTES;
      byte[] key = Arrays.copyOf(row.key(), end);
      if (queue == null || !Arrays.equals(queue.row, key)) {
        if (queue != null) {
          queue.finish(number);
        }
        queue = new MergedQueue(step, key);
      }
      queue.add((int) new ByteReader(row.key(), end).sortable(), row.value());
    }
    if (queue != null) {
      queue.finish(number);
    }
  }

  private void restrictions(RunCoding coding) {
    int task = 0;
    for (Rows rows : oldTasks) {
      for (Iterator<StoredRow> all = rows.withPrefix(Table.RESTRICTION.key().toArray());
          all.hasNext();
          task = (task + 1) % output.count()) {
        StoredRow row = all.next();
        long due = Table.read(row.key()).sortable();
        output
            .of(task)
            .insert(
                Table.RESTRICTION.key().sortable(due).sortable(output.newId(task)).toArray(),
                row.value());
        ByteReader value = new ByteReader(row.value());
        output.holdWatermark(task, value.sortable());
        if ((value.u8() & PAUSED) != 0) {
          value.varint();
        }
        value.sizedReader();
        RunReader element = new RunReader(coding, value);
        element.next();
        output.hold(
            task,
            Table.HOLD.key().u8(WINDOW_ENDS),
            element.windows().get(0).maxTimestamp().getMillis());
      }
    }
  }

  private void calls(long number) {
    byte[] name = new ByteWriter().sortable(number).toArray();
    for (int task = 0; task < output.count(); task++) {
      RowQueue merged = new RowQueue(output.of(task), name);
      for (int old = task; old < oldTasks.size(); old += output.count()) {
        RowQueue calls = new RowQueue(oldTasks.get(old), name);
        for (long index = 0; index < calls.size(); index++) {
          byte[] call = calls.get(index);
          merged.add(call);
          output.hold(
              task,
              Table.HOLD.key().u8(CALL_HOLDS).sortable(number),
              new ByteReader(call, 1).sortable());
        }
      }
    }
  }

  /** The elements that wait for one set of side windows, from all old tasks. */
  private final class MergedQueue {
    private final byte[] row;
    private final Step.Calling step;
    private final RunCoding coding;
    private final Map<Integer, RowQueue> queues = new TreeMap<>();
    private final Map<Integer, Long> holds = new HashMap<>();
    private final Map<Integer, BoundedWindow> windows = new HashMap<>();

    MergedQueue(Step.Calling step, byte[] row) {
      this.row = row;
      this.step = step;
      coding = RunCoding.whole(step.fn().input().coder(), step.fn().input().windowing(), coders);
    }

    void add(int oldTask, byte[] header) {
      byte[] name = Table.read(row).rest();
      long taken = new ByteReader(header, Long.BYTES).varint();
      RowQueue runs = new RowQueue(oldTasks.get(oldTask), name);
      RunSplitter splitter = new RunSplitter(coding, true, entry -> taskOf(oldTask, entry));
      for (long index = 0; index < runs.size(); index++) {
        splitter
            .split(new ByteReader(runs.get(index)), index == 0 ? taken : 0, this::note)
            .forEach(
                (task, run) ->
                    queues
                        .computeIfAbsent(task, unused -> new RowQueue(output.of(task), name))
                        .add(run.bytes().toArray()));
      }
    }

    private int taskOf(int oldTask, RunReader entry) {
      if (step instanceof Step.Stateful stateful) {
        Coder<Object> keyCoder = Untyped.cast(requireNonNull(stateful.shuffle().keyCoder()));
        return output.taskOf(
            RowKeys.hash(ByteWriter.encode(keyCoder, ((KV<?, ?>) entry.value()).getKey())));
      }
      return oldTask % output.count();
    }

    private void note(RunReader entry, int task) {
      holds.merge(task, entry.with("", entry.windows()).getTimestamp().getMillis(), Math::min);
      windows.putIfAbsent(task, entry.windows().get(0));
    }

    void finish(long number) {
      for (int task : queues.keySet()) {
        long hold = requireNonNull(holds.get(task));
        output
            .of(task)
            .insert(
                row,
                new ByteWriter()
                    .sortable(hold)
                    .varint(0)
                    .value(coding.window(), windows.get(task))
                    .toArray());
        output.hold(task, Table.HOLD.key().u8(WAITING_HOLDS).sortable(number), hold);
      }
    }
  }
}
