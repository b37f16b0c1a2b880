package dev.millrace.internal.start;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.ConnectionSettings;
import dev.millrace.internal.cluster.InternalTopics;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.evolution.EvolvingCoders;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.query.StateQueries;
import dev.millrace.internal.runtime.InstanceSettings;
import dev.millrace.internal.shape.RowLayouts;
import dev.millrace.internal.status.Monitor;
import dev.millrace.internal.status.StatusOptions;
import dev.millrace.internal.upgrade.PipelineVersion;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.StreamsConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds a planned pipeline and the cluster that it is to run on. It outlives restarts of Kafka
 * Streams.
 *
 * @param pipelineOptions the options that the user's code is given, which nothing here reads
 * @param streamsSettings the configuration of Kafka Streams, which holds secrets
 */
public record PlannedApplication(
    String id,
    InstanceOptions options,
    PipelineOptions pipelineOptions,
    PipelineVersion version,
    ReadRanges.Resolver ranges,
    ConnectionSettings clientSettings,
    Map<String, Object> streamsSettings,
    InternalTopics topics,
    Cluster cluster,
    ControlTopic control,
    Monitor monitor)
    implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PlannedApplication.class);

  public static Monitor openMonitor(InstanceOptions options) {
    // An upgrade check runs with the options of a live instance, which has the port.
    StatusOptions status = options.status();
    if (options.checkUpgrade() && status.address().isPresent()) {
      status = StatusOptions.NONE;
    }
    return new Monitor(options.streams().applicationId(), status);
  }

  /**
   * Checks the plan and the settings, and connects to the cluster, where it changes nothing. The
   * result owns the monitor.
   */
  public static PlannedApplication of(
      InstanceOptions options,
      PipelineOptions pipelineOptions,
      PipelineVersion version,
      ReadRanges.Resolver ranges,
      ConnectionSettings clients,
      Monitor monitor) {
    String id = options.streams().applicationId();
    ControlTopic control = new ControlTopic(id, clients.consumer(), clients.producer());
    StartChecks.plan(version.draft());
    StateQueries.check(version.draft(), options.status().queryable());
    Map<String, Object> streams = options.streams().mergedWith(clients);
    StartChecks.settings(streams);
    InternalTopics topics = InternalTopics.of(streams);
    Cluster cluster = new Cluster(clients.admin());
    return new PlannedApplication(
        id,
        options,
        pipelineOptions,
        version,
        ranges,
        clients,
        streams,
        topics,
        cluster,
        control,
        monitor);
  }

  public InstanceSettings hostSettings(Manifest manifest, Plan plan) {
    return new InstanceSettings(
        transactionTimeout(),
        (long) options.rocksDbMemoryMb() << 20,
        options.maxElementBytes(),
        EvolvingCoders.of(
            manifest.shape().schemas(), RowLayouts.of(plan, manifest.shape()).changed()),
        monitor.instanceName(),
        options.skipInputGaps());
  }

  /** Returns the settings that no one may change once the application is planned. */
  public Map<String, Object> fixedSettings() {
    Map<String, Object> fixed = streamsOptions().guarded();
    fixed.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, clientSettings.bootstrapServers());
    return fixed;
  }

  /** Returns whether an earlier run has left a RocksDB database in the state directory. */
  public boolean hasLocalDatabase() {
    return LocalState.of(id, streamsSettings).hasDatabase();
  }

  /** Returns the name under which this instance is a static member of the group, if it is one. */
  public Optional<String> instanceId() {
    return streamsSettings.entrySet().stream()
        .filter(setting -> setting.getKey().endsWith(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG))
        .map(setting -> String.valueOf(setting.getValue()))
        .findFirst();
  }

  /**
   * Returns the ids of the members under this instance's name, to which Kafka Streams adds each
   * thread's number.
   */
  public Set<String> staticMemberIds() {
    Optional<String> name = instanceId();
    if (name.isEmpty()) {
      return Set.of();
    }
    String own = Pattern.quote(name.get()) + "-\\d+";
    return cluster.members(id).stream()
        .filter(member -> member.groupInstanceId().orElse("").matches(own))
        .map(MemberDescription::consumerId)
        .collect(Collectors.toSet());
  }

  public Duration transactionTimeout() {
    return Duration.ofSeconds(streamsOptions().transactionSeconds());
  }

  /** Returns how long a commit may take before it counts as stuck, and a stop gives it up. */
  public Duration commitPatience() {
    return Duration.ofSeconds(streamsOptions().patienceSeconds());
  }

  /** Returns the settings that lower a producer's defaults to what the brokers accept. */
  public Map<String, Object> producerLimits() {
    if (streamsOptions().transactionTimeoutSeconds() != null) {
      return Map.of();
    }
    String most = cluster.brokerSettings().get("transaction.max.timeout.ms");
    if (most == null && StartChecks.refusesTransactionTimeout(cluster, id, transactionTimeout())) {
      most = String.valueOf(StreamsSettings.FIRST_RELEASE_TRANSACTION_MILLIS);
      LOG.warn(
          "The brokers refuse a transaction timeout of {} s, and do not show their"
              + " transaction.max.timeout.ms, so {} ms is used. Give their limit as"
              + " --transactionTimeoutSeconds.",
          transactionTimeout().toSeconds(),
          most);
    }
    return most != null && Long.parseLong(most) < transactionTimeout().toMillis()
        ? Map.of(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, most)
        : Map.of();
  }

  private StreamsSettings streamsOptions() {
    return options.streams().withTimeoutOf(streamsSettings);
  }

  @Override
  public void close() {
    try (cluster) {
      monitor.close();
    }
  }

  @Override
  public String toString() {
    return "application '" + id + "'";
  }
}
