package dev.millrace.internal.rewrite;

import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Placement;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.StepNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Holds the partition counts that a start asks for. What it leaves out stays as it is.
 *
 * @param all {@code --shufflePartitions}, or null
 * @param ofSteps {@code --stepPartitions}, or null
 */
public record PartitionCounts(@Nullable Integer all, @Nullable Map<String, Integer> ofSteps) {
  /**
   * Returns the layout with these counts, still in the same topics.
   *
   * @throws IllegalStateException if a name is not that of a step with several tasks
   */
  public Layout applyTo(Layout layout, Plan plan) {
    Placement placement = layout.placement();
    if (ofSteps != null) {
      Map<String, Integer> counts = byStage(ofSteps, plan);
      for (Stage stage : plan.stages()) {
        Placement.OfStage old = placement.of(stage.id());
        placement =
            placement.with(
                stage.id(),
                new Placement.OfStage(
                    old.generation(), old.rescales(), counts.getOrDefault(stage.id(), 0)));
      }
    }
    return new Layout(
        layout.applicationId(),
        layout.incarnation(),
        Objects.requireNonNullElse(all, layout.shufflePartitions()),
        layout.inputPartitions(),
        placement);
  }

  /** A name covers all steps inside its transform. In sorted order, an inner name comes later. */
  private static Map<String, Integer> byStage(Map<String, Integer> ofSteps, Plan plan) {
    List<Stage> candidates =
        plan.stages().stream()
            .filter(
                stage ->
                    stage
                        .shuffle()
                        .filter(shuffle -> shuffle.routing() != Shuffle.Routing.TO_ONE)
                        .isPresent())
            .toList();
    Map<String, Integer> counts = new HashMap<>();
    new TreeMap<>(ofSteps)
        .forEach(
            (name, count) -> {
              List<Stage> named =
                  candidates.stream()
                      .filter(stage -> StepNames.isWithin(stage.name(), name))
                      .toList();
              if (named.isEmpty()) {
                throw new IllegalStateException(
                    "--stepPartitions names '%s', which has no shuffle with several partitions. These steps do: %s."
                        .formatted(name, candidates.stream().map(Stage::name).toList()));
              }
              named.forEach(stage -> counts.put(stage.id(), count));
            });
    return counts;
  }
}
