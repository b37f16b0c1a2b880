package dev.millrace.internal.describe;

import dev.millrace.internal.cluster.InternalTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;

/** Writes a setup for people, with a paragraph for each topic and each optional right. */
final class SetupText {
  private SetupText() {}

  static String of(Setup setup) {
    List<String> lines = new ArrayList<>();
    setup.topics.forEach(topic -> addTopic(topic, lines));
    lines.add("ACLs that are needed");
    for (Right right : setup.rights) {
      if (right.without() != null) {
        lines.addAll(List.of("", "Optional ACLs"));
      }
      String operations =
          right.operations().stream().map(Enum::name).collect(Collectors.joining(", "));
      lines.addAll(
          PlanText.labelled(
              "allow",
              right.resources().stream().map(r -> operations + " on " + words(r)).toList()));
      if (right.without() != null) {
        lines.addAll(PlanText.labelled("without", List.of(right.without())));
      }
    }
    if (!setup.notes.isEmpty()) {
      lines.addAll(List.of("", "Not listed above"));
      lines.addAll(PlanText.labelled("note", setup.notes));
    }
    return String.join("\n", lines) + "\n";
  }

  private static void addTopic(InternalTopic topic, List<String> lines) {
    lines.add("Topic " + topic.name());
    String partitions =
        topic.partitions() > 0 ? "" + topic.partitions() : "one for each task of its stage";
    lines.addAll(PlanText.labelled("partitions", List.of(partitions)));
    String replicas = topic.replication().map(String::valueOf).orElse("the broker's default");
    lines.addAll(PlanText.labelled("replicas", List.of(replicas)));
    List<String> needed = new ArrayList<>();
    List<String> tuning = new ArrayList<>();
    new TreeMap<>(topic.request().configs())
        .forEach(
            (name, value) ->
                (topic.needed().containsKey(name) ? needed : tuning).add(name + "=" + value));
    lines.addAll(PlanText.labelled("needs", needed));
    lines.addAll(PlanText.labelled("prefers", tuning));
    lines.add("");
  }

  private static String words(ResourcePattern resource) {
    return resource.resourceType().name().toLowerCase(Locale.ROOT).replace('_', ' ')
        + (resource.patternType() == PatternType.PREFIXED ? "s prefixed " : " ")
        + resource.name();
  }
}
