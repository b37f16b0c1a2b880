package dev.millrace.faults;

import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What {@link Ledger} must write, worked out without Beam. No line occurs twice. */
final class Model {
  private final Set<String> expected = new HashSet<>();
  private final Set<String> missing;

  Model(List<Event> events) {
    for (Event event : events) {
      expected.add("seen " + event.id());
      expected.add("flushed " + event.id());
    }
    Map<String, List<Event>> byKey = events.stream().collect(Collectors.groupingBy(Event::key));
    byKey.forEach(
        (key, own) -> {
          IntStream.rangeClosed(1, own.size()).forEach(n -> expected.add("count " + key + " " + n));
          addSums(key, own);
          addSessions(key, own);
          split(own, Ledger.BILL_MILLIS)
              .forEach(
                  (start, bill) -> expected.add("bill " + key + " " + start + " " + sum(bill)));
        });
    missing = new HashSet<>(expected);
  }

  private void addSums(String key, List<Event> events) {
    split(events, Ledger.WINDOW_MILLIS)
        .forEach(
            (start, window) -> {
              expected.add("sum " + key + " " + start + " " + sum(window));
              window.forEach(event -> expected.add("share " + event.id() + " " + sum(window)));
            });
  }

  private void addSessions(String key, List<Event> events) {
    List<Event> sorted = events.stream().sorted(Comparator.comparing(Event::time)).toList();
    for (int from = 0, to = 1; to <= sorted.size(); to++) {
      if (to == sorted.size()
          || sorted.get(to).time() - sorted.get(to - 1).time() >= Ledger.GAP_MILLIS) {
        List<Integer> ids = sorted.subList(from, to).stream().map(Event::id).sorted().toList();
        expected.add("session " + key + " " + ids);
        from = to;
      }
    }
  }

  private static Map<Long, List<Event>> split(List<Event> events, long millis) {
    return events.stream().collect(Collectors.groupingBy(e -> e.time() - e.time() % millis));
  }

  private static long sum(List<Event> events) {
    return events.stream().mapToLong(Event::amount).sum();
  }

  /** Ticks off a committed line, and fails at once if a run with no fault would not write it. */
  void accept(String line) {
    if (!missing.remove(line)) {
      throw new Violation((expected.contains(line) ? "Repeated: " : "Wrong: ") + line);
    }
  }

  boolean hasSeen(Event event) {
    return !missing.contains("seen " + event.id());
  }

  /** Call when the pipeline is done and all of its output has been read. */
  void checkComplete() {
    if (!missing.isEmpty()) {
      throw new Violation(
          "Lost " + missing.size() + ", such as " + missing.stream().sorted().limit(20).toList());
    }
  }

  int size() {
    return expected.size();
  }

  /** The output is not that of a run with no fault. */
  static final class Violation extends AssertionError {
    Violation(String message) {
      super(message);
    }
  }
}
