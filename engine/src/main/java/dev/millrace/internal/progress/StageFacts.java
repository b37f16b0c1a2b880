package dev.millrace.internal.progress;

import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import java.util.HashMap;
import java.util.Map;

/**
 * What {@link HoldChains} must know of a stage. It is plain data, so that a manifest can supply it
 * where there is no pipeline.
 *
 * @param firstStep the name of the step that takes the stage's input
 * @param work what each step holds the watermark for, by the step's name
 */
public record StageFacts(
    String id, String name, int tasks, String firstStep, Map<String, Work> work) {

  /** The kinds of work for which a step holds the watermark. */
  public enum Work {
    RESTRICTION("is still reading, and its source gives no later watermark"),
    TIMER("has a timer that has not fired"),
    WINDOW("has a window that has not fired, with output at that time"),
    SCRIPT("is a TestStream that has not advanced its watermark further"),
    OTHER("has work left from that time");

    private final String words;

    Work(String words) {
      this.words = words;
    }
  }

  static StageFacts of(Stage stage, Layout layout) {
    Map<String, Work> work = new HashMap<>();
    stage.steps().forEach(step -> work.putIfAbsent(step.name(), work(step)));
    return new StageFacts(
        stage.id(), stage.name(), layout.tasks(stage), stage.steps().get(0).name(), work);
  }

  private static Work work(Step step) {
    if (step instanceof Step.Splittable) {
      return Work.RESTRICTION;
    } else if (step instanceof Step.Stateful) {
      return Work.TIMER;
    } else if (step instanceof Step.Group || step instanceof Step.Reduce) {
      return Work.WINDOW;
    }
    return step instanceof Step.Script ? Work.SCRIPT : Work.OTHER;
  }

  /** Returns the end of a sentence that starts with the step's name. */
  String workOf(String step) {
    return work.getOrDefault(step, Work.OTHER).words;
  }
}
