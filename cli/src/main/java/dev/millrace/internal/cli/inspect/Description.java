package dev.millrace.internal.cli.inspect;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.progress.HoldChains;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.shape.StepShape;
import java.util.List;
import java.util.Optional;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.jspecify.annotations.Nullable;

/**
 * Describes an application. The names of the components are those of {@code describe --json}, on
 * which scripts rely. Times are epoch milliseconds.
 *
 * @param rewrite the rescale, restore or replay that is under way or has broken off, in words
 * @param missingTopics the topics that the manifest names and the cluster lacks
 */
public record Description(
    String application,
    Standing.State state,
    @Nullable String rewrite,
    int revision,
    int shufflePartitions,
    List<Standing.Instance> instances,
    List<String> missingTopics,
    List<StageReport> stages,
    List<StepReport> steps) {

  /**
   * Describes a stage.
   *
   * @param reads the user's topics
   * @param sendsTo the ids of other stages
   * @param lag unread records of the user's topics, or unread frames of its shuffle
   * @param stateBytes the size of its changelog
   * @param changedAt when one of its tasks last reported a change
   * @param heldBy the reasons for its watermark, of which the last is the root cause
   */
  public record StageReport(
      String id,
      String name,
      int tasks,
      boolean done,
      List<String> reads,
      List<String> sendsTo,
      @Nullable Long lag,
      long watermark,
      long droppedLate,
      @Nullable Long stateBytes,
      @Nullable Long changedAt,
      List<HoldChains.Link> heldBy) {}

  /**
   * Describes a step that can store something.
   *
   * @param stage the id of the stage that it leads, if it is a keyed step
   * @param stores the names of its coders and state, as an upgrade's refusal gives them
   */
  public record StepReport(
      String name, StepShape.Kind kind, @Nullable String stage, List<String> stores) {}

  public static Description of(Standing standing, Cluster cluster) {
    TopicFigures figures = new TopicFigures(cluster, standing);
    HoldChains holds = standing.holds();
    return new Description(
        standing.id(),
        standing.state(),
        standing.rewrite(),
        standing.manifest().revision(),
        standing.manifest().shufflePartitions(),
        standing.instances(),
        standing.stages().stream()
            .flatMap(stage -> stage.topics().stream())
            .filter(topic -> !figures.exists(topic))
            .toList(),
        standing.stages().stream()
            .map(stage -> report(stage, standing.progress(stage), holds, figures))
            .toList(),
        standing.manifest().shape().steps().stream().map(Description::report).toList());
  }

  private static StageReport report(
      StoredStage stage, List<TaskProgress> tasks, HoldChains holds, TopicFigures figures) {
    Optional<HoldChains.Chain> chain = holds.of(stage.facts());
    return new StageReport(
        stage.entry().id(),
        stage.entry().name(),
        stage.facts().tasks(),
        chain.isEmpty(),
        stage.entry().topics(),
        stage.entry().targets(),
        figures.lag(stage.inputs()),
        chain
            .map(HoldChains.Chain::watermark)
            .orElse(BoundedWindow.TIMESTAMP_MAX_VALUE.getMillis()),
        tasks.stream().mapToLong(TaskProgress::dropped).sum(),
        figures.bytes(stage.changelog()),
        tasks.stream().map(TaskProgress::writtenAt).max(Long::compare).orElse(null),
        chain.map(HoldChains.Chain::links).orElse(List.of()));
  }

  private static StepReport report(StepShape step) {
    return new StepReport(
        step.name(),
        step.kind(),
        step.kind().hasStage() ? step.stageId() : null,
        List.copyOf(step.parts().keySet()));
  }
}
