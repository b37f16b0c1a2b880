package dev.millrace.internal.metrics;

import org.apache.beam.runners.core.metrics.MetricsContainerStepMap;
import org.apache.beam.sdk.metrics.MetricResults;

/** The metrics of all bundles that this instance has ended, and of those it has committed. */
public final class InstanceMetrics {
  private final MetricsContainerStepMap attempted = new MetricsContainerStepMap();
  private final MetricsContainerStepMap committed = new MetricsContainerStepMap();

  synchronized void addAttempted(MetricsContainerStepMap bundle) {
    attempted.updateAll(bundle);
  }

  synchronized void addCommitted(MetricsContainerStepMap bundle) {
    committed.updateAll(bundle);
  }

  public synchronized MetricResults results() {
    return MetricsContainerStepMap.asMetricResults(attempted, committed);
  }
}
