package dev.millrace.query;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.joda.time.Instant;

/**
 * What one keyed step has committed for one key. It is a copy, which later work does not change.
 * Its maps are in the order of the windows' ends.
 */
public final class KeyState {
  /**
   * A timer that is set, and has not fired.
   *
   * @param id its {@code @TimerId}, or its tag within its family
   * @param family its {@code @TimerFamily}, or the empty string
   */
  public record Timer(
      BoundedWindow window,
      String id,
      String family,
      TimeDomain domain,
      Instant time,
      Instant outputTime) {}

  private final Map<BoundedWindow, ?> windows;
  private final Map<String, Map<BoundedWindow, ?>> cells;
  private final List<Timer> timers;
  private final boolean truncated;

  /** Makes an answer from its parts, which a test of your own service may need. */
  public KeyState(
      Map<BoundedWindow, ?> windows,
      Map<String, Map<BoundedWindow, ?>> cells,
      List<Timer> timers,
      boolean truncated) {
    this.windows = new LinkedHashMap<>(windows);
    this.cells = new TreeMap<>(cells);
    this.timers = List.copyOf(timers);
    this.truncated = truncated;
  }

  /**
   * Returns what each open window would put out if it fired now: the result of a Combine, or a
   * {@code List} of the values of a GroupByKey. The map is empty for a stateful ParDo.
   */
  public <T> Map<BoundedWindow, T> windows() {
    return typed(windows);
  }

  /** Returns each {@code @StateId} that the step declares. */
  public Set<String> cellIds() {
    return Collections.unmodifiableSet(cells.keySet());
  }

  /**
   * Returns a cell's content in each window where it is not empty. That is the value of a value or
   * combining state, a {@code List} for a bag or an ordered list, a {@code Set}, or a {@code Map},
   * whose values are lists for a multimap.
   *
   * @throws IllegalArgumentException if the step declares no such {@code @StateId}
   */
  public <T> Map<BoundedWindow, T> cell(String id) {
    Map<BoundedWindow, ?> cell = cells.get(id);
    if (cell == null) {
      throw new IllegalArgumentException(
          "The step has no @StateId '%s'. It has %s.".formatted(id, cells.keySet()));
    }
    return typed(cell);
  }

  /** Returns the timers that a stateful ParDo has set, in the order of their times. */
  public List<Timer> timers() {
    return timers;
  }

  /** Returns whether the key has more than an answer holds, so that a part is missing. */
  public boolean isTruncated() {
    return truncated;
  }

  @SuppressWarnings("unchecked") // The caller knows the types of its own pipeline.
  private static <T> Map<BoundedWindow, T> typed(Map<BoundedWindow, ?> map) {
    return Collections.unmodifiableMap((Map<BoundedWindow, T>) map);
  }

  @Override
  public String toString() {
    return "KeyState[windows=%s, cells=%s, timers=%s, truncated=%s]"
        .formatted(windows, cells, timers, truncated);
  }
}
