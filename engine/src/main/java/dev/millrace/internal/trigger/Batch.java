package dev.millrace.internal.trigger;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.task.TaskContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.PaneInfo;
import org.apache.beam.sdk.values.CausedByDrain;

/** The elements that reach their triggers together, by key. */
final class Batch {
  private static final class OfKey {
    final List<Arrival> arrivals = new ArrayList<>(2);
    boolean closing = true;
  }

  private final TaskContext task;
  private final OpenWindows windows;
  private final StepTimes times;
  private final boolean allowsLateness;
  private final Map<ByteKey, OfKey> byKey = new LinkedHashMap<>();
  private final List<Arrival.Target> targets = new ArrayList<>();

  /** These are the windows of {@link #targets}. Entries in a row often share the list. */
  private List<BoundedWindow> lastWindows = List.of();

  private long entries;

  Batch(TaskContext task, OpenWindows windows, StepTimes times, boolean allowsLateness) {
    this.task = task;
    this.windows = windows;
    this.times = times;
    this.allowsLateness = allowsLateness;
  }

  int keys() {
    return byKey.size();
  }

  /** Keeps the entry for its windows that have not expired. The others count as dropped. */
  @SuppressWarnings("ReferenceEquality") // Identity is only a shortcut.
  void add(RunReader entry) {
    if (entry.windows() != lastWindows) {
      lastWindows = entry.windows();
      targets.clear();
      for (BoundedWindow window : lastWindows) {
        targets.add(windows.target(window));
      }
    }
    entries++;
    OfKey ofKey = null;
    byte[] value = null;
    int open = 0;
    boolean atEnd = false;
    boolean drained = entry.cause() != CausedByDrain.NORMAL;
    for (Arrival.Target target : targets) {
      if (times.isExpired(target.end())) {
        task.dropLate();
        continue;
      }
      if (ofKey == null || value == null) {
        ofKey = byKey.computeIfAbsent(new ByteKey(entry.keyBytes()), unused -> new OfKey());
        value = entry.valueBytes();
      }
      ofKey.arrivals.add(new Arrival(target, entries, entry.timestamp(), drained, value));
      open++;
      atEnd = target.end() == entry.timestamp();
    }
    if (ofKey != null) {
      boolean onTime = entry.pane().getTiming() == PaneInfo.Timing.ON_TIME;
      ofKey.closing &= onTime && !allowsLateness && open == 1 && atEnd;
    }
  }

  /** Hands the elements to their windows, and returns whether there were any. */
  boolean process() {
    if (byKey.isEmpty()) {
      return false;
    }
    for (Map.Entry<ByteKey, OfKey> each : byKey.entrySet()) {
      times.closing = each.getValue().closing;
      windows.add(each.getKey().bytes(), each.getValue().arrivals);
    }
    times.closing = false;
    byKey.clear();
    return true;
  }
}
