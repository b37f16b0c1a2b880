package dev.millrace.internal.upgrade;

import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.plan.StepNames;
import dev.millrace.internal.shape.ApplicationShape;
import dev.millrace.internal.shape.StepShape;
import dev.millrace.internal.shape.StepShape.Kind;
import dev.millrace.internal.upgrade.UpgradeRequests.Rename;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides which step of the new version takes over from which stored step. */
final class StepMatcher {
  private static final Pattern LEAF_RELATION = Pattern.compile("Beam(IOSource|Values)Rel_");

  private final List<String> oldNames;
  private final Map<String, NewStep> newSteps;
  private final Set<String> fresh;
  private final Map<String, StepShape> predecessors = new TreeMap<>();
  private final List<StepShape> gone = new ArrayList<>();
  private final List<StepShape> discarded = new ArrayList<>();
  private final Set<String> mapped = new HashSet<>();
  private final Set<String> notes = new TreeSet<>();

  /** The steps named in {@code fresh} are to start afresh, so they inherit nothing. */
  StepMatcher(
      ApplicationShape stored,
      Map<String, NewStep> newSteps,
      UpgradeRequests requests,
      Set<String> fresh) {
    oldNames = stored.steps().stream().map(StepShape::name).toList();
    this.newSteps = newSteps;
    this.fresh = fresh;
    Map<StepShape, String> unclaimed = new LinkedHashMap<>();
    List<StepShape> unmapped = new ArrayList<>();
    for (StepShape old : stored.steps()) {
      // An entry that was obeyed before may now be about another step, which has the old name.
      Optional<Rename> rename =
          requests
              .renameOf(old.name())
              .filter(
                  entry ->
                      !stored.obeyed().contains(entry.note()) || !newSteps.containsKey(old.name()));
      if (rename.isEmpty()) {
        unmapped.add(old);
        continue;
      }
      notes.add(rename.get().note());
      mapped.add(old.storedName());
      if (rename.get().discards()) {
        discarded.add(old);
      } else if (!claim(old, newSteps.get(rename.get().apply(old.name())))) {
        unclaimed.put(old, rename.get().apply(old.name()));
      }
    }
    Map<String, NewStep> shifted = Renumbering.successors(stored.steps(), newSteps.values());
    for (StepShape old : unmapped) {
      if (claim(old, shifted.get(old.name()))) {
        mapped.add(old.storedName());
      } else if (!claim(old, newSteps.get(old.name()))) {
        unclaimed.put(old, old.name());
      }
    }
    unclaimed.forEach(this::claimByLikeness);
  }

  private boolean claim(StepShape old, @Nullable NewStep successor) {
    if (successor == null || predecessors.containsKey(successor.name()) || !fits(old, successor)) {
      return false;
    }
    if (fresh.contains(successor.name())) {
      discarded.add(old);
    } else {
      predecessors.put(successor.name(), old);
    }
    return true;
  }

  private static boolean fits(StepShape old, NewStep successor) {
    return old.kind().hasStage()
        ? successor.kind().hasStage()
        : old.kind() == successor.kind()
            && (old.kind() != Kind.READ
                || !Collections.disjoint(old.topics(), successor.topics())
                || successor.topics().stream().anyMatch(EmptyTopic::is));
  }

  private void claimByLikeness(StepShape old, String name) {
    for (NewStep successor : newSteps.values()) {
      if ((isAlike(old, name, successor) || isSameRelation(old, name, successor))
          && claim(old, successor)) {
        return;
      }
    }
    boolean inFreshSource =
        fresh.stream()
            .map(newSteps::get)
            .filter(Objects::nonNull)
            .anyMatch(step -> StepNames.isWithin(name, step.place().source()));
    (inFreshSource ? discarded : gone).add(old);
  }

  /**
   * A read is known by its topics. An Impulse is known by its source, inside which Beam may move
   * it: a Create of one element expands differently from one of many. A ParDo is known by the name
   * that the user gave it, unless its DoFn has merely moved to another of Beam's numbers.
   */
  private boolean isAlike(StepShape old, String name, NewStep successor) {
    return switch (old.kind()) {
      case READ -> old.topics().equals(successor.topics());
      case IMPULSE -> StepNames.isWithin(name, successor.place().source());
      default ->
          successor.place().namedAfterFn()
              && parent(name).equals(parent(successor.name()))
              && newSteps.values().stream()
                  .noneMatch(other -> other.place().family().equals(old.family()));
    };
  }

  /**
   * The first release stored the steps of Beam SQL under the numbers that its planner gave them.
   * Those rise in the order in which the relations are applied, except for the plan's leaves.
   */
  private boolean isSameRelation(StepShape old, String name, NewStep successor) {
    if (StepNames.withoutRelationNumbers(name).equals(name)) {
      return false;
    }
    List<String> before = sameButForNumbers(old.name(), oldNames);
    List<String> now = sameButForNumbers(name, newSteps.keySet());
    return before.size() == now.size()
        && (now.size() == 1 || !LEAF_RELATION.matcher(name).find())
        && now.get(before.indexOf(old.name())).equals(successor.name());
  }

  private static List<String> sameButForNumbers(String name, Collection<String> names) {
    String plain = StepNames.withoutRelationNumbers(name);
    return names.stream()
        .filter(other -> StepNames.withoutRelationNumbers(other).equals(plain))
        .sorted(Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder()))
        .toList();
  }

  private static String parent(String name) {
    return name.substring(0, name.lastIndexOf('/') + 1);
  }

  Optional<StepShape> predecessorOf(String name) {
    return Optional.ofNullable(predecessors.get(name));
  }

  /** Returns the stored steps that have no successor, although nobody asked to give them up. */
  List<StepShape> gone() {
    return gone;
  }

  List<StepShape> discarded() {
    return discarded;
  }

  /**
   * Returns the steps of the new version that inherit nothing, except those that are being rebuilt.
   */
  List<NewStep> added() {
    return newSteps.values().stream()
        .filter(step -> !predecessors.containsKey(step.name()) && !fresh.contains(step.name()))
        .toList();
  }

  /**
   * Returns whether the mapping, or a match by what the step stores, says what becomes of a stored
   * step.
   */
  boolean isMapped(StepShape old) {
    return mapped.contains(old.storedName());
  }

  /**
   * Returns the texts by which the manifest remembers the entries of the mapping that were used.
   */
  Set<String> notes() {
    return notes;
  }
}
