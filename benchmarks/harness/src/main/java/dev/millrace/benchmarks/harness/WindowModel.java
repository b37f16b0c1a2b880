package dev.millrace.benchmarks.harness;

import dev.millrace.benchmarks.jobs.Event;
import dev.millrace.benchmarks.jobs.Keys;
import dev.millrace.benchmarks.jobs.Workload;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Expects one sum for each key and window that has events. */
final class WindowModel implements Model {
  private record Cell(long windowStart, String key) {}

  private final Dataset data;
  private final Map<Cell, Long> awaited = new HashMap<>();
  private final long warmUpOutputs;
  private final long outputs;

  WindowModel(Dataset data) {
    this.data = data;
    add(0, data.warmUp());
    warmUpOutputs = awaited.size();
    add(data.warmUp(), data.size());
    outputs = awaited.size();
  }

  private void add(int from, int to) {
    for (int id = from; id < to; id++) {
      long start = data.timestamp(id) / Workload.WINDOW_MILLIS * Workload.WINDOW_MILLIS;
      awaited.merge(new Cell(start, Keys.name(data.key(id))), data.amount(id), Long::sum);
    }
  }

  @Override
  public long outputsBefore(int end) {
    return end == data.warmUp() ? warmUpOutputs : outputs;
  }

  @Override
  public void accept(@Nullable String recordKey, Event output) {
    Long sum = awaited.remove(new Cell(output.getId(), output.getKey()));
    if (sum == null || !output.getKey().equals(recordKey)) {
      throw new FailedRun("unexpected or repeated output " + recordKey + " " + output);
    }
    if (sum != output.getAmount()) {
      throw new FailedRun("expected the sum " + sum + " but got " + output);
    }
  }
}
