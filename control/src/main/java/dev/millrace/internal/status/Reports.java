package dev.millrace.internal.status;

import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.HoldChains;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.task.Watermarks;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.reflect.DoFnSignature;
import org.apache.beam.sdk.transforms.reflect.DoFnSignatures;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;

/** Holds what the tasks of a plan have last committed about themselves, by stage. */
final class Reports {
  private final Plan plan;
  private final Layout layout;
  private final Map<String, List<TaskProgress>> byStage;
  private final HoldChains chains;

  Reports(Plan plan, Layout layout, List<TaskProgress> progress) {
    this.plan = plan;
    this.layout = layout;
    byStage =
        progress.stream()
            .sorted(Comparator.comparingInt(TaskProgress::partition))
            .collect(Collectors.groupingBy(TaskProgress::stage));
    chains = new HoldChains(plan, layout, progress);
  }

  Plan plan() {
    return plan;
  }

  Layout layout() {
    return layout;
  }

  /** Returns the reports of a stage's tasks, in their order. A task may not have one yet. */
  List<TaskProgress> of(Stage stage) {
    int tasks = layout.tasks(stage);
    return byStage.getOrDefault(stage.id(), List.of()).stream()
        .filter(task -> task.partition() < tasks)
        .toList();
  }

  Optional<TaskProgress> of(HoldChains.Link link) {
    return byStage.getOrDefault(link.stage(), List.of()).stream()
        .filter(task -> task.partition() == link.partition())
        .findAny();
  }

  long sum(Stage stage, ToLongFunction<TaskProgress> figure) {
    return of(stage).stream().mapToLong(figure).sum();
  }

  Optional<HoldChains.Chain> chain(Stage stage) {
    return chains.of(stage);
  }

  /** Returns how many records of the user's topics are yet to be read. */
  long inputBacklog() {
    return plan.stages().stream()
        .filter(stage -> !stage.topics().isEmpty())
        .mapToLong(stage -> sum(stage, TaskProgress::backlog))
        .sum();
  }

  /** Returns how many elements a second come from topics and other sources. */
  double inputRate(Rates rates) {
    return plan.stages().stream()
        .filter(stage -> !stage.topics().isEmpty() || !stage.steps(Step.Splittable.class).isEmpty())
        .flatMap(stage -> of(stage).stream())
        .mapToDouble(rates::of)
        .sum();
  }

  /**
   * Returns the least watermark that a window or a timer waits for. In a pipeline that has neither,
   * it is the least of all.
   */
  OptionalLong watermark() {
    List<Stage> timed = plan.stages().stream().filter(Reports::usesEventTime).toList();
    long least =
        (timed.isEmpty() ? plan.stages() : timed)
            .stream()
                .flatMap(stage -> of(stage).stream())
                .mapToLong(TaskProgress::inputWatermark)
                .min()
                .orElse(Watermarks.END);
    return least > Watermarks.START && least < Watermarks.END
        ? OptionalLong.of(least)
        : OptionalLong.empty();
  }

  /** Returns whether the watermark fires the stage's windows or timers. */
  static boolean usesEventTime(Stage stage) {
    if (!(stage.steps().get(0) instanceof Step.Receiving first)
        || first instanceof Step.Relay
        || first instanceof Step.Splittable) {
      return false;
    }
    return !(first.shuffle().windowing().getWindowFn() instanceof GlobalWindows)
        || (first instanceof Step.Stateful stateful && hasEventTimers(stateful.fn().fn()));
  }

  private static boolean hasEventTimers(DoFn<?, ?> fn) {
    DoFnSignature signature = DoFnSignatures.signatureForDoFn(fn);
    return signature.processElement().requiresTimeSortedInput()
        || Stream.concat(
                signature.timerDeclarations().values().stream()
                    .map(timer -> DoFnSignatures.getTimerSpecOrThrow(timer, fn)),
                signature.timerFamilyDeclarations().values().stream()
                    .map(family -> DoFnSignatures.getTimerFamilySpecOrThrow(family, fn)))
            .anyMatch(spec -> spec.getTimeDomain() == TimeDomain.EVENT_TIME);
  }
}
