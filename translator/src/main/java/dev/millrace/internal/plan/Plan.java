package dev.millrace.internal.plan;

import dev.millrace.internal.io.TopicBindings;
import java.util.List;
import org.apache.beam.sdk.Pipeline;

/** A pipeline, cut into stages. */
public record Plan(List<Stage> stages) {

  /**
   * Plans a pipeline, without changing it.
   *
   * @throws UnsupportedOperationException naming a transform that cannot run
   */
  public static Plan of(Pipeline pipeline, TopicBindings bindings) {
    return new Plan(StageCutter.cut(GraphReader.steps(pipeline, bindings)));
  }

  /** Every step of this kind, once, although several stages may run it. */
  public <S extends Step> List<S> steps(Class<S> kind) {
    return stages.stream().flatMap(stage -> stage.steps(kind).stream()).distinct().toList();
  }

  public List<ViewSpec> views() {
    return steps(Step.Publish.class).stream().map(Step.Publish::view).toList();
  }

  /** The stages that send elements to a shuffle. */
  public List<Stage> senders(Shuffle shuffle) {
    return stages.stream()
        .filter(
            stage ->
                stage.steps(Step.Send.class).stream()
                    .anyMatch(send -> send.shuffle().id().equals(shuffle.id())))
        .toList();
  }

  /** One paragraph for each stage, with a line for each step. */
  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    for (Stage stage : stages) {
      text.append("stage ").append(stage.id());
      if (!stage.topics().isEmpty()) {
        text.append(" reads ").append(String.join(", ", stage.topics()));
      }
      text.append('\n');
      for (Step step : stage.steps()) {
        text.append(String.format("  %-11s%s", step.getClass().getSimpleName(), step.name()));
        if (step instanceof Step.Send send) {
          text.append(" -> ").append(send.shuffle().id());
        }
        step.views().forEach(view -> text.append(" [view ").append(view.name()).append(']'));
        text.append('\n');
      }
    }
    return text.toString();
  }
}
