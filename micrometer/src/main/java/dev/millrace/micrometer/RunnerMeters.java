package dev.millrace.micrometer;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/**
 * Keeps one meter in a registry for each of Millrace's metrics. They are named so that a Prometheus
 * registry gives the same series as the status server.
 */
final class RunnerMeters {
  private static final String APPLICATION = "application";
  private static final String TOTAL = "-total";

  private final MeterRegistry registry;
  private final Tags tags;
  private final Map<MetricName, Meter> meters = new HashMap<>();

  private volatile Map<MetricName, ? extends Metric> current = Map.of();

  RunnerMeters(MeterRegistry registry, Tags tags) {
    this.registry = registry;
    this.tags = tags;
  }

  static Tags applicationTag(Map<MetricName, ? extends Metric> metrics) {
    return Tags.of(
        metrics.keySet().stream()
            .limit(1)
            .map(name -> Tag.of(APPLICATION, requireNonNull(name.tags().get(APPLICATION))))
            .toList());
  }

  /** Shows these metrics, and no others. */
  void show(Map<MetricName, ? extends Metric> metrics) {
    for (MetricName name : List.copyOf(meters.keySet())) {
      if (!metrics.containsKey(name)) {
        registry.remove(requireNonNull(meters.remove(name)));
      }
    }
    current = metrics;
    metrics.keySet().forEach(name -> meters.computeIfAbsent(name, this::register));
  }

  private Meter register(MetricName name) {
    Tags own = Tags.empty();
    for (Map.Entry<String, String> tag : name.tags().entrySet()) {
      // A monitoring system names the instance itself.
      if (!tag.getKey().equals("instance")) {
        own = own.and(tag.getKey(), tag.getValue());
      }
    }
    String title =
        ("millrace." + name.group().replace("metrics", "") + name.name().replace(TOTAL, ""))
            .replace('-', '.');
    // The function refers to this object, which so stays alive for as long as the meter does.
    ToDoubleFunction<RunnerMeters> value = unused -> valueOf(name);
    return name.name().endsWith(TOTAL)
        ? FunctionCounter.builder(title, this, value)
            .tags(own.and(tags))
            .description(name.description())
            .register(registry)
        : Gauge.builder(title, this, value)
            .tags(own.and(tags))
            .description(name.description())
            .register(registry);
  }

  private double valueOf(MetricName name) {
    Metric metric = current.get(name);
    return metric != null && metric.metricValue() instanceof Number number
        ? number.doubleValue()
        : Double.NaN;
  }
}
