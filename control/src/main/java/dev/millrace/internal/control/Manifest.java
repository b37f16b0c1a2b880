package dev.millrace.internal.control;

import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Placement;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.shape.ApplicationShape;
import dev.millrace.internal.shape.StepShape;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Function;

/**
 * Records what was fixed about an application, so that every instance and every later start agrees
 * on it. It is stored as a {@link Proposal}. The names of its components are the JSON's field
 * names, and must not change.
 *
 * @param revision counts from 1, and rises when an input grows or the plan changes
 * @param incarnation tells this application from an earlier one of the same id
 * @param inputPartitions the partition count of each of the user's input topics
 * @param reads where each read starts and stops
 * @param stages the stages in the order of the plan, which numbers the tasks
 * @param topics the application's own topics, but for the control topic
 * @param shape what its steps store
 * @param placement where rescales and restores have put its state
 */
public record Manifest(
    int revision,
    UUID incarnation,
    int shufflePartitions,
    Map<String, Integer> inputPartitions,
    ReadRanges reads,
    List<StageEntry> stages,
    List<String> topics,
    ApplicationShape shape,
    Placement placement) {

  /** Fills in the placement, which a manifest of version 1 lacks. */
  public Manifest {
    placement = Objects.requireNonNullElse(placement, Placement.FIRST);
  }

  /** Describes an application that has never been rescaled or restored. */
  public Manifest(
      int revision,
      UUID incarnation,
      int shufflePartitions,
      Map<String, Integer> inputPartitions,
      ReadRanges reads,
      List<StageEntry> stages,
      List<String> topics,
      ApplicationShape shape) {
    this(
        revision,
        incarnation,
        shufflePartitions,
        inputPartitions,
        reads,
        stages,
        topics,
        shape,
        Placement.FIRST);
  }

  /**
   * Records what the other instances rely on about a stage.
   *
   * @param topics the user's topics that it reads
   * @param targets the ids of the stages that it sends to, sorted
   * @param readers a line for each view that a step reads, sorted
   */
  public record StageEntry(
      String id, String name, List<String> topics, List<String> targets, List<String> readers) {
    public static List<StageEntry> of(Plan plan) {
      return plan.stages().stream().map(StageEntry::of).toList();
    }

    private static StageEntry of(Stage stage) {
      List<String> targets = stage.targets().stream().map(Shuffle::id).sorted().toList();
      List<String> readers =
          stage.steps().stream()
              .flatMap(
                  step -> step.views().stream().map(view -> step.name() + " reads " + view.name()))
              .sorted()
              .toList();
      return new StageEntry(stage.id(), stage.name(), stage.topics(), targets, readers);
    }
  }

  public static Manifest of(
      int revision, Plan plan, Layout layout, ReadRanges reads, ApplicationShape shape) {
    return new Manifest(
        revision,
        layout.incarnation(),
        layout.shufflePartitions(),
        new TreeMap<>(layout.inputPartitions()),
        reads,
        StageEntry.of(plan),
        layout.internalTopics(plan).stream().map(Layout.Topic::name).toList(),
        shape,
        layout.placement());
  }

  /** Returns whether the two manifests differ in nothing but their revision. */
  public boolean saysTheSameAs(Manifest other) {
    return other.equals(withRevision(other.revision));
  }

  public Manifest withRevision(int number) {
    return new Manifest(
        number,
        incarnation,
        shufflePartitions,
        inputPartitions,
        reads,
        stages,
        topics,
        shape,
        placement);
  }

  public Layout layout(String applicationId) {
    return new Layout(applicationId, incarnation, shufflePartitions, inputPartitions, placement);
  }

  /** Returns how many tasks run a stage, as {@link Layout#tasks} does for one that has a plan. */
  public int tasks(StageEntry stage) {
    if (!stage.topics().isEmpty()) {
      return stage.topics().stream()
          .mapToInt(topic -> inputPartitions.getOrDefault(topic, 1))
          .max()
          .orElseThrow();
    }
    return firstStep(stage.id()).filter(StepShape::spreadsElements).isPresent()
        ? layout("").partitions(stage.id())
        : 1;
  }

  /** Returns the step behind a stage's shuffle, if the stage has one. */
  public Optional<StepShape> firstStep(String stageId) {
    return shape.steps().stream()
        .filter(step -> step.kind().hasStage() && step.stageId().equals(stageId))
        .findFirst();
  }

  /** Returns what {@link Layout#internalTopics} does, with no need for the pipeline. */
  public List<Layout.Topic> internalTopics(String applicationId) {
    Layout layout = layout(applicationId);
    List<Layout.Topic> all = new ArrayList<>();
    for (StageEntry stage : stages) {
      if (stage.topics().isEmpty()) {
        all.add(
            new Layout.Topic(layout.shuffleTopic(stage.id()), tasks(stage), Layout.Kind.SHUFFLE));
      }
      all.add(new Layout.Topic(layout.changelog(stage.id()), tasks(stage), Layout.Kind.CHANGELOG));
    }
    if (shape.steps().stream().anyMatch(step -> step.kind() == StepShape.Kind.VIEW)) {
      all.add(new Layout.Topic(layout.viewTopic(), 1, Layout.Kind.VIEWS));
    }
    return all;
  }

  /** Returns the manifest of the same steps, in the topics of another layout. */
  public Manifest in(Layout layout, ReadRanges newReads) {
    Function<List<String>, Manifest> withTopics =
        names ->
            new Manifest(
                revision,
                layout.incarnation(),
                layout.shufflePartitions(),
                layout.inputPartitions(),
                newReads,
                stages,
                names,
                shape,
                layout.placement());
    return withTopics.apply(
        withTopics.apply(List.of()).internalTopics(layout.applicationId()).stream()
            .map(Layout.Topic::name)
            .toList());
  }

  public byte[] encode() {
    return new Proposal(this).encode();
  }

  public static Manifest decode(byte[] value) {
    return Proposal.decode(value).manifest();
  }
}
