package dev.millrace.internal.upgrade;

import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.shape.StepShape;
import dev.millrace.internal.shape.StepShape.Kind;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;

/** Tells how far the stored application has come, from what its tasks last reported. */
record StoredProgress(Manifest manifest, List<TaskProgress> progress) {
  private List<TaskProgress> of(String stageId) {
    return progress.stream().filter(task -> task.stage().equals(stageId)).toList();
  }

  /** Returns whether a step with a stage has given out all that it ever will. */
  boolean isDone(StepShape step) {
    int tasks = step.spreadsElements() ? manifest.layout("").partitions(step.stageId()) : 1;
    return of(step.stageId()).stream().filter(TaskProgress::done).count() == tasks;
  }

  /** Returns whether a step with a stage would take any further element for late. */
  boolean hasSeenTheEnd(StepShape step) {
    long end = BoundedWindow.TIMESTAMP_MAX_VALUE.getMillis();
    return of(step.stageId()).stream().anyMatch(task -> task.inputWatermark() >= end);
  }

  /** Returns whether the source that an Impulse starts has been read to its end. */
  boolean hasFinished(StepShape impulse) {
    return impulse.kind() == Kind.IMPULSE
        && !of(Stage.START).isEmpty()
        && manifest.shape().steps().stream()
            .filter(step -> step.kind().hasStage() && step.source().equals(impulse.source()))
            .allMatch(this::isDone);
  }

  /** Returns the ids of the stages in which elements wait in front of the step for a side input. */
  Set<String> waitingIn(StepShape step) {
    Set<String> current =
        manifest.stages().stream().map(Manifest.StageEntry::id).collect(Collectors.toSet());
    return progress.stream()
        .filter(
            task -> current.contains(task.stage()) && task.waiting().contains(step.storedName()))
        .map(TaskProgress::stage)
        .collect(Collectors.toSet());
  }
}
