package dev.millrace.internal.status;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells for how long each condition has held without a break, by this instance's own clock. A
 * condition that is not named in a round is forgotten.
 */
final class Conditions {
  private Map<List<Object>, Long> before = Map.of();
  private Map<List<Object>, Long> since = new HashMap<>();
  private long now;

  /** Begins a round, at a time in milliseconds from any origin. */
  void beginRound(long millis) {
    now = millis;
    before = since;
    since = new HashMap<>();
  }

  /** Notes that the condition with these parts holds, and returns for how many seconds it has. */
  long seconds(Object... parts) {
    return (now - since.computeIfAbsent(List.of(parts), key -> before.getOrDefault(key, now)))
        / 1000;
  }
}
