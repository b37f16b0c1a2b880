package dev.millrace.internal.cli.inspect;

import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.StageFacts;
import dev.millrace.internal.progress.StageFacts.Work;
import dev.millrace.internal.shape.StepShape;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Describes a stage as far as the manifest knows it.
 *
 * @param inputs the topics that it consumes, which are the user's or its shuffle
 */
record StoredStage(
    Manifest.StageEntry entry, StageFacts facts, List<String> inputs, String changelog) {

  static List<StoredStage> allOf(String id, Manifest manifest) {
    Layout layout = manifest.layout(id);
    return manifest.stages().stream().map(each -> of(each, manifest, layout)).toList();
  }

  private static StoredStage of(Manifest.StageEntry entry, Manifest manifest, Layout layout) {
    Optional<StepShape> keyed = manifest.firstStep(entry.id());
    StageFacts facts =
        new StageFacts(
            entry.id(),
            entry.name(),
            manifest.tasks(entry),
            keyed.map(StepShape::name).orElse(""),
            keyed.map(step -> Map.of(step.name(), work(step.kind()))).orElse(Map.of()));
    List<String> inputs =
        entry.topics().isEmpty() ? List.of(layout.shuffleTopic(entry.id())) : entry.topics();
    return new StoredStage(entry, facts, inputs, layout.changelog(entry.id()));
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
