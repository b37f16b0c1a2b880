package dev.millrace.internal.instance;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.CloseOptions;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one Kafka Streams client on a deployment, from its start to its close. */
final class StreamsRun implements Run {
  private static final Logger LOG = LoggerFactory.getLogger(StreamsRun.class);
  private static final Duration AFTER_ABANDONING = Duration.ofSeconds(5);

  private final Deployment deployment;
  private final KafkaStreams streams;
  private final AtomicReference<@Nullable Throwable> fatalError = new AtomicReference<>();
  private final AtomicBoolean rebalanced = new AtomicBoolean();
  private volatile long unsettledSince = System.nanoTime();
  private volatile boolean abandoned;

  /**
   * The run owns the deployment from here on. It calls {@code changed} when the client dies or
   * closes.
   */
  StreamsRun(Deployment deployment, Runnable changed) {
    this.deployment = deployment;
    try {
      this.streams =
          StreamsFactory.create(
              deployment.host().topology(), deployment.settings(), deployment.clientSupplier());
    } catch (RuntimeException | Error e) {
      Utils.closeQuietly(deployment, "the deployment");
      if (String.valueOf(e.getMessage()).contains("same state directory")) {
        throw new IllegalStateException(
            "Another instance uses this state directory. Give each its own --stateDir.", e);
      }
      throw e;
    }
    streams.setUncaughtExceptionHandler(
        cause -> {
          fatalError.compareAndSet(null, cause);
          changed.run();
          return StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
    RestoreProgress restores = new RestoreProgress(deployment.monitor());
    streams.setGlobalStateRestoreListener(restores);
    streams.setStateListener(
        (state, before) -> {
          rebalanced.set(true);
          if (state == KafkaStreams.State.RUNNING || state.hasCompletedShutdown()) {
            restores.close();
          }
          if (before == KafkaStreams.State.RUNNING) {
            unsettledSince = System.nanoTime();
          }
          if (state.hasCompletedShutdown()) {
            if (abandoned) {
              // Native memory must outlive every thread that can touch a store.
              deployment.close();
            }
            changed.run();
          }
        });
  }

  @Override
  public Deployment deployment() {
    return deployment;
  }

  /** Returns once the views are restored and the threads run. */
  void start() {
    streams.start();
  }

  @Override
  public boolean takeRebalanced() {
    return rebalanced.getAndSet(false) || streams.state() != KafkaStreams.State.RUNNING;
  }

  @Override
  public Duration unsettledFor() {
    return isRunning() ? Duration.ZERO : Duration.ofNanos(System.nanoTime() - unsettledSince);
  }

  /** Returns what made the client shut itself down, if it did. */
  Optional<Throwable> fatalError() {
    if (streams.state() == KafkaStreams.State.ERROR) {
      fatalError.compareAndSet(
          null, new StreamsException("Kafka Streams shut down. Its log says why."));
    }
    return Optional.ofNullable(fatalError.get());
  }

  /**
   * Ends the bundles, commits and leaves the group. Once the grace period is over, the open
   * transactions are given up.
   *
   * @return false if they had to be given up, in which case a thread may still run
   */
  boolean stop(Duration grace) {
    try {
      if (!abandoned && !close(grace)) {
        LOG.warn("No commit within {} s. What is open will be done again.", grace.toSeconds());
        abandoned = true;
        deployment.clients().abandon();
        close(AFTER_ABANDONING);
      }
    } finally {
      if (hasClosed()) {
        deployment.close();
      } else {
        deployment.detach();
      }
    }
    return !abandoned;
  }

  Map<MetricName, ? extends Metric> metrics() {
    return streams.metrics();
  }

  boolean isRunning() {
    return streams.state() == KafkaStreams.State.RUNNING;
  }

  boolean hasClosed() {
    return streams.state().hasCompletedShutdown();
  }

  private boolean close(Duration timeout) {
    return streams.close(CloseOptions.timeout(timeout));
  }
}
