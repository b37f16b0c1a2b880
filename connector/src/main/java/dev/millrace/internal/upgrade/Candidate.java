package dev.millrace.internal.upgrade;

import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shape.Outline;
import dev.millrace.internal.shape.StepShape.Kind;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A step of the new code that can store something. */
record Candidate(Step step, Kind kind, Outline.Place place, List<Step> namesakes) {
  /** By name. A ParDo that needs stable input is two steps of one name, and one candidate. */
  static Map<String, Candidate> of(Plan plan, Outline outline) {
    Map<String, Candidate> found = new TreeMap<>();
    plan.steps(Step.class).stream()
        .filter(step -> Kind.of(step).isPresent())
        .collect(Collectors.groupingBy(Step::name))
        .forEach(
            (name, steps) -> {
              Step first =
                  steps.stream()
                      .filter(Step.Receiving.class::isInstance)
                      .findFirst()
                      .orElse(steps.get(0));
              found.put(
                  name,
                  new Candidate(first, Kind.of(first).orElseThrow(), outline.of(name), steps));
            });
    return found;
  }

  String name() {
    return step.name();
  }

  List<String> topics() {
    return step instanceof Step.Read read
        ? read.read().topics().stream().sorted().toList()
        : List.of();
  }

  boolean readsViews() {
    return namesakes.stream().anyMatch(each -> !each.views().isEmpty());
  }
}
