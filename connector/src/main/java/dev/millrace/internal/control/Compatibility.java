package dev.millrace.internal.control;

import dev.millrace.internal.control.Manifest.StageEntry;
import dev.millrace.internal.plan.Plan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Decides whether a plan can take over the state and the frames that a stored one has left. */
public final class Compatibility {
  private Compatibility() {}

  /** How a plan that can take over relates to the stored one. */
  public enum Verdict {
    /** Its instances may run beside those of the stored one. */
    SAME,
    /** It needs a new manifest, and so every other instance must have stopped. */
    CHANGED
  }

  /**
   * Compares, and touches nothing.
   *
   * @throws IllegalStateException with what differs, if the plan cannot take over
   */
  public static Verdict check(String applicationId, Manifest stored, Plan plan) {
    List<StageEntry> wanted = StageEntry.of(plan);
    if (wanted.equals(stored.stages())) {
      return Verdict.SAME;
    }
    Map<String, StageEntry> remaining = new LinkedHashMap<>();
    stored.stages().forEach(stage -> remaining.put(stage.id(), stage));
    List<String> differences = new ArrayList<>();
    for (StageEntry stage : wanted) {
      StageEntry old = remaining.remove(stage.id());
      if (old == null) {
        differences.add("'" + stage.name() + "' is new");
      } else if (!old.targets().equals(stage.targets())) {
        differences.add("'" + stage.name() + "' feeds other steps");
      } else if (!stage.topics().containsAll(old.topics())) {
        differences.add("'" + stage.name() + "' no longer reads all of " + old.topics());
      }
    }
    remaining.values().forEach(old -> differences.add("'" + old.name() + "' is gone"));
    if (differences.isEmpty()) {
      return Verdict.CHANGED;
    }
    throw new IllegalStateException(
        ("This pipeline cannot take over the state of application '%s': %s. Run it under another"
                + " --applicationId, or reset the application with dev.millrace.Reset.")
            .formatted(applicationId, String.join("; ", differences)));
  }
}
