package dev.millrace.internal.describe;

import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import java.util.List;
import java.util.stream.IntStream;

/** Writes a plan as text, with a paragraph for each stage. */
public final class PlanText {
  private final Plan plan;
  private final Layout layout;
  private final StringBuilder text = new StringBuilder();

  private PlanText(Plan plan, Layout layout) {
    this.plan = plan;
    this.layout = layout;
  }

  /** Returns the text. In the layout, a partition count of 0 stands for one that is not known. */
  public static String of(Plan plan, Layout layout) {
    PlanText writer = new PlanText(plan, layout);
    plan.stages().forEach(writer::addStage);
    writer.addSharedTopics();
    return writer.text.toString();
  }

  private void addStage(Stage stage) {
    StageOutline outline = StageOutline.of(stage);
    text.append("Stage '%s' (%s)\n".formatted(stage.name(), outline.kind()));
    add("tasks", List.of(tasks(stage)));
    add("reads", layout.inputs(stage));
    add("steps", outline.steps());
    add("views", names(outline.readsViews()));
    add("sends to", names(outline.sendsTo()));
    add("writes", outline.writes());
    add("store", List.of(stage.id()));
    add("changelog", List.of(layout.changelog(stage)));
    text.append('\n');
  }

  private void addSharedTopics() {
    text.append("All stages\n");
    add("control", List.of(Layout.controlTopic(layout.applicationId())));
    add("views", plan.views().isEmpty() ? List.of() : List.of(layout.viewTopic()));
  }

  private String tasks(Stage stage) {
    if (!stage.topics().isEmpty()) {
      return "one for each input partition";
    }
    return layout.tasks(stage) > 0 ? String.valueOf(layout.tasks(stage)) : "as --shufflePartitions";
  }

  private List<String> names(List<String> stageIds) {
    return plan.stages().stream()
        .filter(stage -> stageIds.contains(stage.id()))
        .map(stage -> "'" + stage.name() + "'")
        .toList();
  }

  private void add(String label, List<String> values) {
    labelled(label, values).forEach(line -> text.append(line).append('\n'));
  }

  /** Returns a line for each value, of which the first has the label. */
  public static List<String> labelled(String label, List<String> values) {
    return IntStream.range(0, values.size())
        .mapToObj(i -> "  %-11s%s".formatted(i == 0 ? label : "", values.get(i)))
        .toList();
  }
}
