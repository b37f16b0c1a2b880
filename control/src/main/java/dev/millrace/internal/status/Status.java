package dev.millrace.internal.status;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.millrace.internal.describe.StageOutline;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.HoldChains;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.task.Watermarks;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Describes the whole application as one instance sees it, and is the body of {@code /status.json}.
 * Times are epoch milliseconds.
 */
record Status(
    int version,
    String application,
    String instance,
    String state,
    @Nullable String trouble,
    long now,
    List<StageStatus> stages,
    List<WorkProgress.Report> work) {
  private static final int VERSION = 1;

  /** Holds the sums of a stage's task figures, and the least of the tasks' watermarks. */
  record StageStatus(
      @JsonUnwrapped StageOutline outline,
      int partitions,
      boolean done,
      double rate,
      long elements,
      long backlog,
      long droppedLate,
      long watermark,
      @Nullable ViewSize view,
      List<HoldChains.Link> heldBy,
      List<TaskStatus> tasks) {}

  record TaskStatus(
      int partition,
      String instance,
      boolean done,
      double rate,
      long elements,
      long backlog,
      long droppedLate,
      long inputWatermark,
      long watermark,
      long changedAt) {}

  record ViewSize(long windows, long entries) {}

  static Status of(
      String application,
      String instance,
      String state,
      @Nullable StatusSource source,
      Rates rates,
      List<WorkProgress.Report> work) {
    List<StageStatus> stages = new ArrayList<>();
    if (source != null) {
      List<TaskProgress> progress = source.committed().get();
      HoldChains chains = new HoldChains(source.plan(), source.layout(), progress);
      for (Stage stage : source.plan().stages()) {
        List<TaskStatus> tasks =
            progress.stream()
                .filter(
                    task ->
                        task.stage().equals(stage.id())
                            && task.partition() < source.layout().tasks(stage))
                .sorted(Comparator.comparingInt(TaskProgress::partition))
                .map(task -> task(task, rates.of(task)))
                .toList();
        stages.add(stage(stage, source, tasks, chains.of(stage)));
      }
    }
    return new Status(
        VERSION,
        application,
        instance,
        state,
        source == null ? null : source.trouble().get().orElse(null),
        System.currentTimeMillis(),
        stages,
        work);
  }

  private static StageStatus stage(
      Stage stage, StatusSource source, List<TaskStatus> tasks, Optional<HoldChains.Chain> chain) {
    return new StageStatus(
        StageOutline.of(stage),
        source.layout().tasks(stage),
        chain.isEmpty(),
        tasks.stream().mapToDouble(TaskStatus::rate).sum(),
        tasks.stream().mapToLong(TaskStatus::elements).sum(),
        tasks.stream().mapToLong(TaskStatus::backlog).sum(),
        tasks.stream().mapToLong(TaskStatus::droppedLate).sum(),
        chain.map(HoldChains.Chain::watermark).orElse(Watermarks.END),
        stage.steps(Step.Publish.class).stream()
            .map(step -> source.size(step.view()))
            .map(size -> new ViewSize(size.windows(), size.entries()))
            .findAny()
            .orElse(null),
        chain.map(HoldChains.Chain::links).orElse(List.of()),
        tasks);
  }

  private static TaskStatus task(TaskProgress task, double rate) {
    return new TaskStatus(
        task.partition(),
        task.instance(),
        task.done(),
        rate,
        task.elements(),
        task.backlog(),
        task.dropped(),
        task.inputWatermark(),
        task.outputWatermark(),
        task.writtenAt());
  }
}
