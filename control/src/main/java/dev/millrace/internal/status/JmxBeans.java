package dev.millrace.internal.status;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.metrics.JmxReporter;
import org.apache.kafka.common.metrics.KafkaMetricsContext;
import org.apache.kafka.common.metrics.Measurable;
import org.apache.kafka.common.metrics.MetricConfig;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.utils.Time;

/** Shows metrics in the JMX domain {@code millrace}, laid out as Kafka lays out its own. */
final class JmxBeans {
  private final Metrics registry =
      new Metrics(
          new MetricConfig(),
          List.of(new JmxReporter()),
          Time.SYSTEM,
          new KafkaMetricsContext("millrace"));
  private final Map<MetricName, Double> values = new ConcurrentHashMap<>();
  private final String application;
  private final String instance;
  private boolean closed;

  JmxBeans(String application, String instance) {
    this.application = application;
    this.instance = instance;
    // The registry's count of itself has no tags, so two instances in a JVM would fight over it.
    List.copyOf(registry.metrics().keySet()).forEach(registry::removeMetric);
  }

  /** Shows these values, and no others. */
  synchronized void show(List<MetricValue> metricValues) {
    if (closed) {
      return;
    }
    Set<MetricName> gone = new HashSet<>(values.keySet());
    for (MetricValue metric : metricValues) {
      MetricName name = name(metric);
      gone.remove(name);
      if (values.put(name, metric.value()) == null) {
        Measurable latest = (config, now) -> values.getOrDefault(name, Double.NaN);
        registry.addMetric(name, latest);
      }
    }
    gone.forEach(registry::removeMetric);
    values.keySet().removeAll(gone);
  }

  private MetricName name(MetricValue metric) {
    Map<String, String> tags = new LinkedHashMap<>();
    tags.put("application", application);
    tags.put("instance", instance);
    tags.putAll(new TreeMap<>(metric.labels()));
    MetricDefinition definition = metric.definition();
    return new MetricName(
        definition.title + (definition.onlyGrows ? "-total" : ""),
        definition.group + "-metrics",
        definition.help,
        tags);
  }

  Map<MetricName, ? extends Metric> metrics() {
    return Map.copyOf(registry.metrics());
  }

  /** Leaves JMX. From then on, {@link #metrics} gives these values. */
  synchronized void close(List<MetricValue> last) {
    show(last);
    closed = true;
    registry.close();
  }
}
