package dev.millrace.internal.status;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.host.Host;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.task.Watermarks;
import dev.millrace.internal.viewstore.ViewStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import org.apache.beam.sdk.metrics.DistributionResult;
import org.apache.beam.sdk.metrics.GaugeResult;
import org.apache.beam.sdk.metrics.MetricQueryResults;
import org.apache.beam.sdk.metrics.MetricResult;
import org.jspecify.annotations.Nullable;

/** Holds the value of one metric at one moment. */
record MetricValue(MetricDefinition definition, Map<String, String> labels, double value) {

  /** Reads the metrics that still mean something once the instance has ended, or before it runs. */
  static List<MetricValue> atRest(@Nullable StatusSource source) {
    return source == null
        ? List.of(new MetricValue(MetricDefinition.READY, Map.of(), 0))
        : ofInstance(source.host(), false);
  }

  private static List<MetricValue> ofInstance(Host host, boolean ready) {
    List<MetricValue> metricValues = new ArrayList<>();
    ObjLongConsumer<MetricDefinition> add = adder(Map.of(), metricValues);
    add.accept(MetricDefinition.READY, ready ? 1 : 0);
    add.accept(MetricDefinition.COMMITS, host.commits());
    add.accept(MetricDefinition.ABORTS, host.aborts());
    addBeamMetrics(host.metrics().allMetrics(), metricValues);
    return metricValues;
  }

  /** Reads the current value of every metric. */
  static List<MetricValue> of(StatusSource source) {
    Host host = source.host();
    List<MetricValue> metricValues = ofInstance(host, source.ready().getAsBoolean());
    Map<String, String> names = new HashMap<>();
    source.plan().stages().forEach(stage -> names.put(stage.id(), stage.name()));
    host.progress()
        .forEach(task -> addTask(task, requireNonNull(names.get(task.stage())), metricValues));
    for (ViewSpec view : source.plan().views()) {
      ViewStore.Size size = source.size(view);
      ObjLongConsumer<MetricDefinition> add = adder(Map.of("view", view.name()), metricValues);
      add.accept(MetricDefinition.VIEW_ENTRIES, size.entries());
      add.accept(MetricDefinition.VIEW_WINDOWS, size.windows());
    }
    return metricValues;
  }

  private static void addTask(TaskProgress task, String stage, List<MetricValue> metricValues) {
    Map<String, String> labels =
        Map.of("stage", stage, "partition", String.valueOf(task.partition()));
    ObjLongConsumer<MetricDefinition> add = adder(labels, metricValues);
    add.accept(MetricDefinition.ELEMENTS, task.elements());
    add.accept(MetricDefinition.DROPPED, task.dropped());
    add.accept(MetricDefinition.BACKLOG, task.backlog());
    metricValues.add(
        new MetricValue(MetricDefinition.INPUT_WATERMARK, labels, seconds(task.inputWatermark())));
    metricValues.add(
        new MetricValue(MetricDefinition.WATERMARK, labels, seconds(task.outputWatermark())));
  }

  private static double seconds(long watermark) {
    if (watermark <= Watermarks.START) {
      return Double.NEGATIVE_INFINITY;
    }
    return watermark >= Watermarks.END ? Double.POSITIVE_INFINITY : watermark / 1000.0;
  }

  /** Reads the user's own Beam metrics. */
  static List<MetricValue> ofBeam(Host host) {
    List<MetricValue> metricValues = new ArrayList<>();
    addBeamMetrics(host.metrics().allMetrics(), metricValues);
    return metricValues;
  }

  private static void addBeamMetrics(MetricQueryResults all, List<MetricValue> metricValues) {
    for (MetricResult<Long> counter : all.getCounters()) {
      adder(labels(counter), metricValues).accept(MetricDefinition.COUNTER, counter.getCommitted());
    }
    for (MetricResult<GaugeResult> gauge : all.getGauges()) {
      if (!gauge.getCommitted().equals(GaugeResult.empty())) {
        adder(labels(gauge), metricValues)
            .accept(MetricDefinition.GAUGE, gauge.getCommitted().getValue());
      }
    }
    for (MetricResult<DistributionResult> distribution : all.getDistributions()) {
      DistributionResult values = distribution.getCommitted();
      if (values.getCount() > 0) {
        ObjLongConsumer<MetricDefinition> add = adder(labels(distribution), metricValues);
        add.accept(MetricDefinition.SAMPLES, values.getCount());
        add.accept(MetricDefinition.SUM, values.getSum());
        add.accept(MetricDefinition.MIN, values.getMin());
        add.accept(MetricDefinition.MAX, values.getMax());
      }
    }
  }

  private static Map<String, String> labels(MetricResult<?> metric) {
    return Map.of(
        "step",
        String.valueOf(metric.getKey().stepName()),
        "namespace",
        metric.getName().getNamespace(),
        "name",
        metric.getName().getName());
  }

  private static ObjLongConsumer<MetricDefinition> adder(
      Map<String, String> labels, List<MetricValue> metricValues) {
    return (definition, value) ->
        metricValues.add(new MetricValue(definition, labels, (double) value));
  }
}
