package dev.millrace.internal.cli.inspect;

import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.StageFacts;
import dev.millrace.internal.progress.StageFacts.Work;
import dev.millrace.internal.shape.StepShape;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Describes a stage as far as the manifest and the cluster know it.
 *
 * @param inputs the topics that it consumes, which are the user's or its shuffle
 */
record StoredStage(
    Manifest.StageEntry entry, StageFacts facts, List<String> inputs, String changelog) {

  /** {@code partitions} has the counts of those of the application's topics that exist. */
  static List<StoredStage> allOf(String id, Manifest manifest, Map<String, Integer> partitions) {
    Layout layout = manifest.layout(id);
    return manifest.stages().stream().map(each -> of(each, manifest, layout, partitions)).toList();
  }

  private static StoredStage of(
      Manifest.StageEntry entry,
      Manifest manifest,
      Layout layout,
      Map<String, Integer> partitions) {
    // The names of a stage's topics do not depend on its steps.
    Stage stage = new Stage(entry.name(), entry.id(), entry.topics(), List.of());
    String changelog = layout.changelog(stage);
    Optional<StepShape> keyed =
        manifest.shape().steps().stream()
            .filter(step -> step.kind().hasStage() && step.stageId().equals(entry.id()))
            .findAny();
    // A changelog has a partition for each task, once it has followed an input that has grown.
    int tasks =
        entry.topics().isEmpty() ? partitions.getOrDefault(changelog, 1) : layout.tasks(stage);
    StageFacts facts =
        new StageFacts(
            entry.id(),
            entry.name(),
            tasks,
            keyed.map(StepShape::name).orElse(""),
            keyed.map(step -> Map.of(step.name(), work(step.kind()))).orElse(Map.of()));
    return new StoredStage(entry, facts, layout.inputs(stage), changelog);
  }

  /** Returns the topics that the stage cannot run without. */
  List<String> topics() {
    return Stream.concat(inputs.stream(), Stream.of(changelog)).toList();
  }

  private static Work work(StepShape.Kind kind) {
    return switch (kind) {
      case GROUP, COMBINE -> Work.WINDOW;
      case STATEFUL -> Work.TIMER;
      case SPLITTABLE -> Work.RESTRICTION;
      case IMPULSE, READ, STATELESS, RELAY, VIEW -> Work.OTHER;
    };
  }
}
