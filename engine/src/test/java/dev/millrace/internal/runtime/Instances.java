package dev.millrace.internal.runtime;

import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import java.util.Map;
import java.util.UUID;
import org.apache.beam.sdk.options.PipelineOptions;

/** Makes instances for tests that need no Kafka. */
public final class Instances {
  private Instances() {}

  /** Returns an instance on the default settings, with no topics and one shuffle partition. */
  public static InstanceContext of(
      Plan plan, PipelineOptions options, InstanceContext.Resources resources) {
    return new InstanceContext(
        plan,
        new Layout("app", new UUID(0, 0), 1, Map.of()),
        InstanceSettings.DEFAULT,
        options,
        null,
        resources,
        new InstanceMetrics());
  }
}
