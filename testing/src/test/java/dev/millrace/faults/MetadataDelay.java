package dev.millrace.faults;

import dev.millrace.internal.cluster.Cluster;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.metrics.KafkaMetric;
import org.apache.kafka.common.metrics.MetricsReporter;

/**
 * A plug-in that makes a broker's metadata lag, while the broker serves requests. A broker tells
 * its plug-ins of a changed setting on the thread that applies all metadata, and this one sleeps
 * there.
 */
public final class MetadataDelay implements MetricsReporter {
  static final String BROKER_SETTING = "metric.reporters=" + MetadataDelay.class.getName();

  private static final String UNTIL = "millrace.metadata.delayed.until";

  /** Makes the broker hear of nothing that happens from now until then. */
  static void delay(Admin admin, int broker, Instant until) {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.BROKER, "" + broker);
    AlterConfigOp change =
        new AlterConfigOp(
            new ConfigEntry(UNTIL, "" + until.toEpochMilli()), AlterConfigOp.OpType.SET);
    Cluster.await(admin.incrementalAlterConfigs(Map.of(resource, List.of(change))).all());
  }

  @Override
  public Set<String> reconfigurableConfigs() {
    return Set.of(UNTIL);
  }

  @Override
  public void reconfigure(Map<String, ?> settings) {
    if (settings.get(UNTIL) instanceof String until) {
      Cluster.pause(Math.max(0, Long.parseLong(until) - System.currentTimeMillis()));
    }
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void init(List<KafkaMetric> metrics) {}

  @Override
  public void metricChange(KafkaMetric metric) {}

  @Override
  public void metricRemoval(KafkaMetric metric) {}

  @Override
  public void close() {}
}
