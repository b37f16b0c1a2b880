package dev.millrace.simulation;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;

/**
 * Gives each seed a step of each operation at which its first process fails. The seeds take the
 * steps in turn, so the first round of them crashes at every one. Some later rounds freeze instead.
 *
 * @param steps those of a run in which no process fails, by their operation
 */
record CrashAims(Map<String, Set<String>> steps) {
  static final CrashAims NONE = new CrashAims(Map.of());

  record Aim(String step, boolean freezes) {}

  Optional<Aim> of(String operation, long seed) {
    if (!steps.containsKey(operation)) {
      return Optional.empty();
    }
    // In a mixed order, a few seeds already reach early and late steps.
    List<String> order = new ArrayList<>(new TreeSet<>(steps.get(operation)));
    Collections.shuffle(order, new Random(0));
    return Optional.of(
        new Aim(order.get(Math.floorMod(seed, order.size())), round(operation, seed) % 4 == 1));
  }

  /** Without a restore, the output of the second rescale is checked as well. */
  boolean restores(long seed) {
    return !steps.containsKey("restore") || round("restore", seed) % 4 != 2;
  }

  private long round(String operation, long seed) {
    return seed / steps.get(operation).size();
  }
}
