package dev.millrace.internal.describe;

import dev.millrace.internal.cluster.InternalTopic;
import dev.millrace.internal.cluster.InternalTopics;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Holds the topics and the ACLs that an application needs, for those who make them for it. */
public final class Setup {
  final String applicationId;
  final List<InternalTopic> topics;
  final List<Right> rights;

  /** Each of these sentences names a need that the plan cannot spell out. */
  final List<String> notes = new ArrayList<>();

  /**
   * Works out the setup. In the layout, a partition count of 0 stands for one that is not known.
   *
   * @param fallbackReads the inputs of each read that is not native, by the read's name
   */
  public Setup(
      Plan plan, Layout layout, InternalTopics settings, Map<String, List<String>> fallbackReads) {
    this.applicationId = layout.applicationId();
    this.topics = settings.all(plan, layout);
    this.rights = new Rights(plan, layout).all();
    for (Step.Read step : plan.steps(Step.Read.class)) {
      if (step.read().pattern().isPresent()) {
        notes.add(
            "'%s' has a pattern, and sees a later topic only once it may Read that."
                .formatted(step.name()));
      }
    }
    for (Step.Write step : plan.steps(Step.Write.class)) {
      if (step.outputTopic().isEmpty()) {
        notes.add(
            "'%s' also needs Write on each topic that its records name.".formatted(step.name()));
      }
    }
    new TreeMap<>(fallbackReads)
        .forEach(
            (name, inputs) ->
                notes.add(
                    "'%s' has clients of its own, which need Read on %s, and on its group.id if it has one."
                        .formatted(name, inputs)));
  }
}
