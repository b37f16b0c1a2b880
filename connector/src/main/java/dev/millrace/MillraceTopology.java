package dev.millrace;

import dev.millrace.internal.instance.ClusterWait;
import dev.millrace.internal.instance.Deployment;
import dev.millrace.internal.instance.PluginRun;
import dev.millrace.internal.instance.TopologyCheck;
import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.query.StateQueries;
import dev.millrace.internal.runner.Applications;
import dev.millrace.internal.start.PlannedApplication;
import dev.millrace.internal.start.StartDecision;
import dev.millrace.query.KeyState;
import java.io.IOException;
import java.util.Properties;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.metrics.MetricResults;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.Topology;
import org.jspecify.annotations.Nullable;

/**
 * Turns a pipeline into a Kafka Streams {@link Topology}, which can run beside other nodes and
 * under the caller's own life cycle.
 *
 * <pre>{@code
 * try (MillraceTopology millrace = MillraceTopology.of(pipeline);
 *     KafkaStreams streams =
 *         new KafkaStreams(millrace.topology(), millrace.settings(), millrace.clients())) {
 *   streams.start();
 *   ...
 * }
 * }</pre>
 *
 * <p>It serves one {@code KafkaStreams}. Each task checks, before its first record, that the
 * settings and clients are these, and that no other node is joined to the pipeline's; if not, it
 * throws to the uncaught exception handler. So does each thread when an input gains partitions, a
 * pattern gains or loses a topic, a topic of the application is deleted, or commits keep failing:
 * close both objects, and make them again.
 */
public final class MillraceTopology implements AutoCloseable {
  private final PlannedApplication application;
  private final Deployment deployment;
  private final PluginRun run;
  private final Topology topology;
  private final KafkaClientSupplier clients;
  private final boolean finished;

  private MillraceTopology(PlannedApplication application) {
    StartDecision decision = StartDecision.forStart(application);
    this.application = application;
    this.finished = decision.finished();
    this.deployment = new Deployment(application, decision, new InstanceMetrics(), () -> {});
    try {
      this.topology = deployment.host().topology();
      this.clients = deployment.clientSupplier();
      deployment
          .host()
          .beforeEachTask(new TopologyCheck(topology, application.fixedSettings())::check);
      this.run = PluginRun.watch(application, deployment);
    } catch (RuntimeException | Error e) {
      Utils.closeQuietly(deployment, "the deployment");
      throw e;
    }
  }

  /**
   * Makes the checks and the topics that {@link MillraceRunner#run} would, from the pipeline's
   * {@link MillraceOptions}, and throws as it does. Do not also run the pipeline.
   */
  public static MillraceTopology of(Pipeline pipeline) {
    if (pipeline.getOptions().as(MillraceOptions.class).getPrintSetup() != null) {
      throw new IllegalArgumentException(
          "--printSetup makes no topology. Call Pipeline.run() for it.");
    }
    if (pipeline.getOptions().as(MillraceOptions.class).getCheckUpgrade()) {
      throw new IllegalArgumentException(
          "--checkUpgrade makes no topology. Call Pipeline.run() for the check.");
    }
    PlannedApplication application =
        Applications.plan(pipeline, pipeline.getOptions().as(MillraceOptions.class));
    try {
      return ClusterWait.repeat(application, () -> new MillraceTopology(application));
    } catch (RuntimeException | Error e) {
      Utils.closeQuietly(application, "the application");
      throw e;
    }
  }

  /**
   * Returns the pipeline's topology, which is always the same object. Other nodes need their own
   * sources.
   */
  public Topology topology() {
    return topology;
  }

  /**
   * Returns a copy of the settings for Kafka Streams, to which others may be added. It may hold
   * secrets.
   */
  public Properties settings() {
    return deployment.settings();
  }

  /** Returns the client supplier that Kafka Streams must be given. */
  public KafkaClientSupplier clients() {
    return clients;
  }

  /**
   * Returns whether every task of the pipeline, on every instance, has committed that it is done.
   */
  public boolean isDone() {
    return finished || deployment.done();
  }

  /** Drains the application, as {@link MillraceResult#drain} does. Other nodes keep running. */
  public void drain() throws IOException {
    deployment.drain();
  }

  /** Returns this instance's metrics, as {@link MillraceResult#metrics} does. */
  public MetricResults metrics() {
    return deployment.host().metrics();
  }

  /** Returns a key's committed state, as {@link MillraceResult#queryKey(String, Object)} does. */
  public KeyState queryKey(String step, @Nullable Object key) {
    return application.monitor().queries().query(step, key, StateQueries.DEFAULT_TIMEOUT);
  }

  /** Frees the stores' memory, so call it only after {@code KafkaStreams} has closed. */
  @Override
  public void close() {
    try (application;
        deployment) {
      run.close();
    }
  }
}
