package dev.millrace.internal.status;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.millrace.internal.describe.StageOutline;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.progress.HoldChains;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.task.Watermarks;
import dev.millrace.internal.viewstore.ViewStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Describes the whole application as one instance sees it, and is the body of {@code /status.json}.
 * Times are epoch milliseconds.
 *
 * @param catchUpSeconds 0 if the application keeps up, and null if its backlog is not known to
 *     shrink
 */
record Status(
    int version,
    String application,
    String instance,
    String state,
    @Nullable String trouble,
    long now,
    List<StageStatus> stages,
    List<WorkProgress.Report> work,
    List<Finding> findings,
    List<History.Point> history,
    @Nullable Long catchUpSeconds,
    List<BeamMetric> metrics) {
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
      long changedAt,
      String pause) {}

  /** The size of this instance's copy. If the view expires, its windows go once they are read. */
  record ViewSize(long windows, long entries, boolean expires) {}

  /** One of the user's metrics, as this instance has committed it. */
  record BeamMetric(String kind, @JsonAnyGetter Map<String, String> labels, long value) {}

  static Status of(
      String application,
      String instance,
      String state,
      @Nullable StatusSource source,
      Trends trends,
      List<WorkProgress.Report> work) {
    List<StageStatus> stages = new ArrayList<>();
    List<BeamMetric> metrics = new ArrayList<>();
    if (source != null) {
      Reports reports = source.reports();
      for (Stage stage : source.plan().stages()) {
        List<TaskStatus> tasks =
            reports.of(stage).stream().map(task -> task(task, trends.rates().of(task))).toList();
        stages.add(stage(stage, source, reports, tasks));
      }
      for (MetricValue metric : MetricValue.ofBeam(source.host())) {
        metrics.add(
            new BeamMetric(
                metric.definition().title, new TreeMap<>(metric.labels()), (long) metric.value()));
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
        work,
        trends.findings(),
        trends.history(),
        trends.catchUpSeconds(),
        metrics);
  }

  private static StageStatus stage(
      Stage stage, StatusSource source, Reports reports, List<TaskStatus> tasks) {
    Optional<HoldChains.Chain> chain = reports.chain(stage);
    return new StageStatus(
        StageOutline.of(stage),
        reports.layout().tasks(stage),
        chain.isEmpty(),
        tasks.stream().mapToDouble(TaskStatus::rate).sum(),
        tasks.stream().mapToLong(TaskStatus::elements).sum(),
        tasks.stream().mapToLong(TaskStatus::backlog).sum(),
        tasks.stream().mapToLong(TaskStatus::droppedLate).sum(),
        chain.map(HoldChains.Chain::watermark).orElse(Watermarks.END),
        stage.steps(Step.Publish.class).stream()
            .map(step -> size(source.size(step.view()), step.view()))
            .findAny()
            .orElse(null),
        chain.map(HoldChains.Chain::links).orElse(List.of()),
        tasks);
  }

  private static ViewSize size(ViewStore.Size size, ViewSpec view) {
    return new ViewSize(size.windows(), size.entries(), view.expires());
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
        task.writtenAt(),
        task.flow().pause());
  }
}
