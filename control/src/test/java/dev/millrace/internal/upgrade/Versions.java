package dev.millrace.internal.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.StepNames;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.shape.ApplicationShape;
import dev.millrace.internal.shape.StepShape;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.testing.CrashingRunner;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;

/** Keeps an application's manifest and progress, through the versions that a test deploys. */
final class Versions {
  private static final UUID INCARNATION = new UUID(1, 1);
  private static final Map<String, Integer> PARTITIONS = Map.of("a", 2, "b", 2, "wide", 8);

  private final Map<String, TaskProgress> progress = new TreeMap<>();
  private Manifest manifest;
  private UpgradePlan last;

  /** Parses the two options of an upgrade, so that tests can give them as a user would. */
  public interface UpgradeOptions extends PipelineOptions {
    Map<String, String> getTransformNameMapping();

    void setTransformNameMapping(Map<String, String> value);

    List<String> getRebuildViews();

    void setRebuildViews(List<String> value);
  }

  /** Checks a version against the last one, and stores it. */
  UpgradePlan deploy(java.util.function.Consumer<Pipeline> code, String... args) {
    UpgradeOptions options = PipelineOptionsFactory.fromArgs(args).as(UpgradeOptions.class);
    options.setRunner(CrashingRunner.class);
    Pipeline pipeline = Pipeline.create(options);
    code.accept(pipeline);
    UpgradeRequests requests =
        new UpgradeRequests(
            Objects.requireNonNullElse(options.getTransformNameMapping(), Map.of()),
            Objects.requireNonNullElse(options.getRebuildViews(), List.of()));
    PipelineVersion version = PipelineVersion.of(pipeline, FakeTopicRead.BINDINGS, requests);
    UpgradePlan upgrade = new UpgradePlan(version, manifest);
    upgrade.check("app", progress());
    if (!upgrade.changesNothing()) {
      int revision = manifest == null ? 1 : manifest.revision() + 1;
      manifest = Manifest.of(revision, upgrade.plan(), layout(), ReadRanges.NONE, upgrade.shape());
      assertThat(new UpgradePlan(version, manifest).changesNothing())
          .as("the next instance agrees")
          .isTrue();
    }
    last = upgrade;
    return upgrade;
  }

  /** Returns the message with which a version is refused. */
  String refusal(java.util.function.Consumer<Pipeline> code, String... args) {
    return org.junit.jupiter.api.Assertions.assertThrows(
            IllegalStateException.class, () -> deploy(code, args))
        .getMessage();
  }

  /** Makes the manifest that of a release which did not describe sources. */
  void forgetSources() {
    ApplicationShape shape = manifest.shape();
    List<StepShape> steps = shape.steps().stream().map(StepShape::withoutSource).toList();
    store(new ApplicationShape(steps, shape.schemas(), shape.obeyed()));
  }

  /** Makes the manifest that of a release which named a transform otherwise. */
  void renameStored(String from, String to) {
    ApplicationShape shape = manifest.shape();
    List<StepShape> steps =
        shape.steps().stream()
            .map(
                step ->
                    new StepShape(
                        step.name().replace(from, to),
                        step.storedName(),
                        step.kind(),
                        step.source(),
                        step.family().replace(from, to),
                        step.topics(),
                        step.origins(),
                        step.parts()))
            .toList();
    store(new ApplicationShape(steps, shape.schemas(), shape.obeyed()));
  }

  private void store(ApplicationShape shape) {
    manifest = Manifest.of(manifest.revision(), last.plan(), layout(), ReadRanges.NONE, shape);
  }

  private static Layout layout() {
    return new Layout("app", INCARNATION, 2, PARTITIONS);
  }

  List<TaskProgress> progress() {
    return List.copyOf(progress.values());
  }

  /** Returns the id of the last stage that runs a step of this name, or within it. */
  String stageOf(String name) {
    return last.plan().stages().stream()
        .filter(
            stage -> stage.steps().stream().anyMatch(step -> StepNames.isWithin(step.name(), name)))
        .reduce((earlier, later) -> later)
        .orElseThrow()
        .id();
  }

  /** Lets every stage finish that no topic feeds. */
  void finishBounded() {
    Plan plan = last.plan();
    for (Stage stage : plan.stages()) {
      if (plan.sourcesOf(stage.id()).stream().noneMatch(source -> source.startsWith("topic "))) {
        for (int task = 0; task < layout().tasks(stage); task++) {
          report(stage.id(), task, true, List.of());
        }
      }
    }
  }

  void letElementsWaitFor(String step) {
    report(stageOf(step), 0, false, List.of(last.plan().names().of(step)));
  }

  private void report(String stage, int task, boolean done, List<String> waiting) {
    long watermark = done ? BoundedWindow.TIMESTAMP_MAX_VALUE.getMillis() : 0;
    progress.put(
        stage + task,
        new TaskProgress(
            stage,
            task,
            done,
            0,
            0,
            0,
            watermark,
            watermark,
            TaskProgress.Hold.NOTHING,
            0,
            waiting,
            "",
            TaskProgress.Hold.NOTHING,
            Map.of(),
            TaskProgress.Flow.UNTOLD));
  }

  static PCollection<KV<String, Long>> read(Pipeline pipeline) {
    return read(pipeline, "Read", "a");
  }

  static PCollection<KV<String, Long>> read(Pipeline pipeline, String name, String... topics) {
    return pipeline.apply(name, new FakeTopicRead(topics));
  }

  /** Declares one piece of state, and does nothing. */
  static final class Keeper extends DoFn<KV<String, Long>, KV<String, Long>> {
    @StateId("kept")
    private final StateSpec<ValueState<Object>> kept;

    @SuppressWarnings("unchecked")
    Keeper(Coder<?> coder) {
      kept = StateSpecs.value((Coder<Object>) coder);
    }

    @ProcessElement
    public void process() {}
  }

  static PTransform<PCollection<? extends KV<String, Long>>, PCollection<KV<String, Long>>> keep(
      Coder<?> coder) {
    return ParDo.of(new Keeper(coder));
  }

  static PTransform<PCollection<? extends KV<String, Long>>, PCollection<KV<String, Long>>> keep() {
    return keep(VarLongCoder.of());
  }
}
