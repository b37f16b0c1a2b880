package dev.millrace.internal.cli.inspect;

import dev.millrace.internal.cli.inspect.Description.StageReport;
import dev.millrace.internal.describe.PlanText;
import dev.millrace.internal.progress.HoldChains;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Writes a {@link Description} for people, with a paragraph for each stage. */
public final class DescriptionText {
  private static final List<String> UNITS = List.of("kB", "MB", "GB", "TB");

  private final Description description;
  private final List<String> lines = new ArrayList<>();

  private DescriptionText(Description description) {
    this.description = description;
  }

  public static List<String> of(Description description) {
    DescriptionText text = new DescriptionText(description);
    text.addSummary();
    description.stages().forEach(text::addStage);
    text.addSteps();
    return text.lines;
  }

  private void addSummary() {
    lines.add("Application '%s' is %s".formatted(description.application(), description.state()));
    if (description.rewrite() != null) {
      add("work", description.rewrite());
    }
    add("revision", String.valueOf(description.revision()));
    add("shuffles", description.shufflePartitions() + " partition(s)");
    add(
        "instances",
        description.instances().isEmpty()
            ? List.of("none")
            : description.instances().stream()
                .map(i -> "%s on %s, %d thread(s)".formatted(i.name(), i.host(), i.threads()))
                .toList());
    add("MISSING", description.missingTopics().stream().map(topic -> "topic " + topic).toList());
  }

  private void addStage(StageReport stage) {
    lines.add("");
    lines.add("Stage '%s'".formatted(stage.name()));
    add("tasks", stage.tasks() + (stage.done() ? ", all done" : ""));
    add("reads", stage.reads());
    add(
        "sends to",
        description.stages().stream()
            .filter(other -> stage.sendsTo().contains(other.id()))
            .map(other -> "'" + other.name() + "'")
            .toList());
    String unit = stage.reads().isEmpty() ? "frame(s)" : "record(s)";
    add("lag", stage.lag() == null ? "unknown" : stage.lag() + " " + unit);
    add("watermark", HoldChains.time(stage.watermark()));
    add("held by", stage.heldBy().stream().map(HoldChains.Link::reason).toList());
    if (stage.droppedLate() > 0) {
      add("dropped", stage.droppedLate() + " late element(s)");
    }
    add("state", size(stage.stateBytes()));
    if (stage.changedAt() != null) {
      add("changed", Instant.ofEpochMilli(stage.changedAt()).truncatedTo(ChronoUnit.SECONDS) + "");
    }
  }

  private void addSteps() {
    lines.add("");
    lines.add("Steps");
    description
        .steps()
        .forEach(step -> lines.add("  '%s' is %s".formatted(step.name(), step.kind().words())));
  }

  static String size(@Nullable Long bytes) {
    if (bytes == null) {
      return "unknown: its size needs a live replica, and Describe on the cluster";
    }
    String text = bytes + " B";
    double size = bytes;
    for (int unit = 0; size >= 1000 && unit < UNITS.size(); unit++) {
      size /= 1000;
      text = String.format(Locale.ROOT, "%.1f %s", size, UNITS.get(unit));
    }
    return text + " in its changelog";
  }

  private void add(String label, String value) {
    add(label, List.of(value));
  }

  private void add(String label, List<String> values) {
    lines.addAll(PlanText.labelled(label, values));
  }
}
