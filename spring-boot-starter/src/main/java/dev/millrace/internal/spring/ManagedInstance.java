package dev.millrace.internal.spring;

import dev.millrace.MillraceResult;
import dev.millrace.MillraceRunner;
import dev.millrace.micrometer.MillraceMetrics;
import dev.millrace.spring.PipelineLifecycle;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult.State;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;

/** Starts and stops this process's instance with the context, and says how it is. */
final class ManagedInstance implements PipelineLifecycle {
  private static final Logger LOG = LoggerFactory.getLogger(ManagedInstance.class);

  /** This is the phase in which Spring starts Kafka Streams. The web server's come before it. */
  private static final int PHASE = Integer.MAX_VALUE - 1000;

  private final Pipeline pipeline;
  private final boolean autoStartup;
  private final ObjectProvider<MeterRegistry> registries;
  private @Nullable MillraceMetrics meters;
  private volatile @Nullable MillraceResult result;
  private volatile boolean starting;
  private volatile boolean failedAtTheStop;

  ManagedInstance(
      Pipeline pipeline, boolean autoStartup, ObjectProvider<MeterRegistry> registries) {
    this.pipeline = pipeline;
    this.autoStartup = autoStartup;
    this.registries = registries;
  }

  @Override
  public synchronized void start() {
    if (result != null) {
      return;
    }
    if (!MillraceRunner.class.equals(pipeline.getOptions().getRunner())) {
      throw new IllegalStateException(
          "The Pipeline bean has another runner. Create it from the bean of type MillraceOptions.");
    }
    MillraceResult started = run();
    result = started;
    failedAtTheStop = false;
    MeterRegistry registry = registries.getIfUnique();
    if (registry != null) {
      meters = new MillraceMetrics(started);
      meters.bindTo(registry);
    }
  }

  /**
   * Boot's shutdown waits for the start, so SIGTERM must end a start that waits for the cluster.
   */
  private MillraceResult run() {
    Thread onSigterm = new Thread(Thread.currentThread()::interrupt, "millrace-start-shutdown");
    Runtime.getRuntime().addShutdownHook(onSigterm);
    starting = true;
    try {
      return (MillraceResult) pipeline.run();
    } finally {
      starting = false;
      try {
        Runtime.getRuntime().removeShutdownHook(onSigterm);
      } catch (IllegalStateException e) {
        LOG.debug("The JVM began to shut down during the start.", e);
      }
    }
  }

  @Override
  public synchronized void stop() {
    MillraceResult running = result;
    if (running != null) {
      failedAtTheStop = running.cancel() == State.FAILED;
      result = null;
    }
    if (meters != null) {
      meters.close();
      meters = null;
    }
  }

  @Override
  public boolean isRunning() {
    return result != null;
  }

  @Override
  public boolean isAutoStartup() {
    return autoStartup;
  }

  @Override
  public int getPhase() {
    return PHASE;
  }

  @Override
  public Optional<MillraceResult> result() {
    return Optional.ofNullable(result);
  }

  boolean isStarting() {
    return starting;
  }

  boolean isHealthy() {
    return result().map(MillraceResult::isHealthy).orElse(!failedAtTheStop);
  }

  /** Returns whether the instance should be at work and is not. One that has finished is ready. */
  boolean isUnready() {
    return starting
        || result()
            .filter(running -> !Set.of(State.DONE, State.DRAINED).contains(running.getState()))
            .map(running -> !running.isReady())
            .orElse(false);
  }

  /** Returns the code of a status of Actuator's. */
  String healthStatus() {
    return !isHealthy() ? "DOWN" : isRunning() ? "UP" : "UNKNOWN";
  }

  Map<String, Object> healthDetails() {
    MillraceResult running = result;
    return running == null
        ? Map.of("state", starting ? "STARTING" : "STOPPED")
        : new TreeMap<>(
            Map.of(
                "state",
                running.getState().name(),
                "ready",
                running.isReady(),
                "problems",
                running.problems()));
  }
}
