package dev.millrace.internal.plan;

import java.util.Map;
import java.util.TreeMap;

/**
 * Says where rescales and restores have put an application's state. Each of them fills new topics,
 * whose names carry a <em>generation</em>: the revision of the manifest that it began under. The
 * record is part of the stored format.
 *
 * @param generation that of every topic whose stage has none of its own, or 0 for the first topics
 * @param stages what sets a stage apart, by its id
 */
public record Placement(int generation, Map<String, OfStage> stages) {
  public static final Placement FIRST = new Placement(0, Map.of());

  /**
   * Says what sets one stage apart.
   *
   * @param generation that of its topics, or 0 if it is the application's
   * @param rescales how often its tasks have been replaced by another number of them
   * @param partitions its own count, or 0 if it follows {@code --shufflePartitions}
   */
  public record OfStage(int generation, int rescales, int partitions) {
    private static final OfStage NOTHING = new OfStage(0, 0, 0);
  }

  public OfStage of(String stageId) {
    return stages.getOrDefault(stageId, OfStage.NOTHING);
  }

  public Placement with(String stageId, OfStage place) {
    Map<String, OfStage> changed = new TreeMap<>(stages);
    changed.put(stageId, place);
    changed.values().removeIf(OfStage.NOTHING::equals);
    return new Placement(generation, changed);
  }

  /** Returns the placement with the same tasks, and with every topic in the given generation. */
  public Placement movedTo(int newGeneration) {
    Placement moved = new Placement(newGeneration, Map.of());
    for (Map.Entry<String, OfStage> stage : stages.entrySet()) {
      OfStage old = stage.getValue();
      moved = moved.with(stage.getKey(), new OfStage(0, old.rescales(), old.partitions()));
    }
    return moved;
  }

  /** Leaves out the stages that are not in the plan. */
  public Placement within(Plan plan) {
    Map<String, OfStage> kept = new TreeMap<>(stages);
    kept.keySet().retainAll(plan.stages().stream().map(Stage::id).toList());
    return new Placement(generation, kept);
  }

  /** Returns what follows a stage's id, or the name of the views, in the name of a topic. */
  String suffix(String stageId) {
    int latest = Math.max(generation, of(stageId).generation());
    return latest == 0 ? "" : "-r" + latest;
  }
}
