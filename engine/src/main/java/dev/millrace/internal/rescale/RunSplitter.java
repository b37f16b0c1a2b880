package dev.millrace.internal.rescale;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ObjIntConsumer;
import java.util.function.ToIntFunction;

/** Deals the entries of runs out to the new tasks, and keeps the bounds of their units. */
final class RunSplitter {
  private final RunCoding coding;
  private final ToIntFunction<RunReader> taskOf;
  private final boolean unitsSpanRuns;
  private final Map<Integer, Long> lastUnits = new HashMap<>();
  private final ByteWriter key = new ByteWriter();
  private final ByteWriter value = new ByteWriter();
  private long unit;

  /** A unit can go on from one run into the next in a queue, but not in a shuffle. */
  RunSplitter(RunCoding coding, boolean unitsSpanRuns, ToIntFunction<RunReader> taskOf) {
    this.coding = coding;
    this.unitsSpanRuns = unitsSpanRuns;
    this.taskOf = taskOf;
  }

  /**
   * Returns a run for each task that gets any entries.
   *
   * @param taken how many entries at the start have had their effect, and are left out
   * @param listener sees each entry with its task
   */
  Map<Integer, RunWriter> split(ByteReader run, long taken, ObjIntConsumer<RunReader> listener) {
    Map<Integer, RunWriter> runs = new TreeMap<>();
    RunReader entry = new RunReader(coding, run);
    for (long index = 0; entry.hasNext(); index++) {
      entry.next();
      unit += entry.startsUnit() ? 1 : 0;
      if (index >= taken) {
        int task = taskOf.applyAsInt(entry);
        runs.computeIfAbsent(task, this::newRun)
            .add(
                entry.with("", entry.windows()),
                unit,
                key.reset().raw(entry.keyBytes()),
                value.reset().raw(entry.valueBytes()));
        lastUnits.put(task, unit);
        listener.accept(entry, task);
      }
    }
    return runs;
  }

  private RunWriter newRun(int task) {
    RunWriter run = new RunWriter(coding);
    if (unitsSpanRuns) {
      run.continueUnit(lastUnits.getOrDefault(task, -1L));
    }
    return run;
  }
}
