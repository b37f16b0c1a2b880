package dev.millrace.internal.instance;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.cluster.AbandonedTransactions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.OpenTransactionWatch;
import dev.millrace.internal.cluster.OutageWatch;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.instance.StallWatch.Observation;
import dev.millrace.internal.start.PlannedApplication;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks at the cluster and at this instance's transactions once a second, on a thread of its own.
 * It logs each wait, and tells an outage, which is waited out, from a stall, which ends the
 * instance.
 */
final class Health implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Health.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);
  private static final int CHECKS_FOR_EACH_CLUSTER_QUERY = 3;
  private static final Duration REPEAT = Duration.ofSeconds(15);

  private static final Duration LONG_REBALANCE = Duration.ofSeconds(30);

  /** Clients time out for up to this long after the cluster is back. */
  private static final Duration OUTAGE_RECOVERY = Duration.ofMinutes(2);

  private record TopicChange(Manifest manifest, String what) {}

  private final PlannedApplication application;
  private final Supplier<Run> current;
  private final AbandonedTransactions abandoned;
  private final OpenTransactionWatch openTransactions;
  private final OutageWatch outages;
  private final StallWatch stall;
  private final Thread thread;
  private final AtomicReference<@Nullable Throwable> restartCause = new AtomicReference<>();
  private volatile @Nullable TopicChange topicChange;
  private volatile @Nullable RuntimeException failure;
  private volatile long lastOutage = System.nanoTime() - OUTAGE_RECOVERY.toNanos();
  private Observation last = Observation.HEALTHY;
  private long lastWarning = System.nanoTime() - REPEAT.toNanos();
  private long quietChecks;
  private boolean warned;
  private volatile @Nullable String warning;
  private @Nullable Throwable lastCause;
  private boolean mayAbortAbandoned = true;

  Health(PlannedApplication application, Supplier<Run> current) {
    this.application = application;
    this.current = current;
    this.abandoned = new AbandonedTransactions(application.cluster(), application.id());
    this.openTransactions =
        new OpenTransactionWatch(
            application.cluster(), application.id(), application.commitPatience());
    this.outages = new OutageWatch(application.cluster());
    this.stall =
        new StallWatch(
            Duration.ofSeconds(application.options().stallTimeoutSeconds()),
            application.commitPatience().multipliedBy(2).plus(REPEAT));
    this.thread = new Thread(this::watch, application.id() + "-millrace-health");
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /** Returns why the instance should give up, if it should. */
  Optional<RuntimeException> failure() {
    return Optional.ofNullable(failure);
  }

  /** Returns how the cluster's topics were seen to differ from the manifest, if they were. */
  Optional<String> topicChange(Manifest manifest) {
    return Optional.ofNullable(topicChange)
        .filter(seen -> seen.manifest.equals(manifest))
        .map(TopicChange::what);
  }

  /** Returns the last warning, until all is well again. */
  Optional<String> warning() {
    return Optional.ofNullable(warning);
  }

  void forgetTopicChange() {
    topicChange = null;
  }

  boolean sawOutageLately() {
    return System.nanoTime() - lastOutage < OUTAGE_RECOVERY.toNanos();
  }

  /** Counts a restart as a failure to commit. Otherwise an instance could restart for ever. */
  void restartedAfter(Throwable cause) {
    restartCause.set(cause);
  }

  private void watch() {
    try {
      for (long before = System.nanoTime(); failure == null; ) {
        Cluster.pause(INTERVAL.toMillis());
        Observation observation = observe(current.get());
        long now = System.nanoTime();
        // Time for which the whole process was frozen does not count as time spent trying.
        Duration elapsed = Duration.ofNanos(Math.min(now - before, ClusterState.TIMEOUT.toNanos()));
        before = now;
        if (stall.stalled(observation, elapsed)) {
          failure = stalled();
        } else if (observation == Observation.HEALTHY && last == Observation.HEALTHY && warned) {
          LOG.info("The cluster answers, and no transaction is waiting.");
          warned = false;
          warning = null;
        }
        last = observation;
      }
    } catch (RuntimeException e) {
      if (!(e instanceof InterruptException)) {
        failure = e;
      }
    }
  }

  private Observation observe(Run run) {
    Clients clients = run.deployment().clients();
    Optional<Throwable> failed =
        Optional.ofNullable(restartCause.getAndSet(null)).or(clients::takeFailure);
    Optional<Exception> stuck = clients.stuckFor(application.commitPatience());
    boolean rebalanced = run.takeRebalanced();
    boolean failing = failed.isPresent() || stuck.isPresent();
    if (!failing
        && !rebalanced
        && last == Observation.HEALTHY
        && ++quietChecks % CHECKS_FOR_EACH_CLUSTER_QUERY != 0) {
      return Observation.HEALTHY;
    }
    Manifest manifest = run.deployment().manifest();
    ClusterState clusterState = ClusterState.take(application, run.deployment(), outages, failing);
    clusterState.topicChange().ifPresent(what -> topicChange = new TopicChange(manifest, what));
    if (rebalanced && clusterState.reachable()) {
      abortAbandoned();
    }
    if (clusterState.reachable()) {
      openTransactions.look(run.deployment().markers(), !run.unsettledFor().isZero());
    }
    // The broker that has just left may have been a coordinator.
    if (clusterState.outage().isPresent() || outages.sawChange()) {
      lastOutage = System.nanoTime();
    }
    if (clusterState.outage().isPresent()) {
      if (failing || !clusterState.reachable()) {
        warn(
            "Waiting for the cluster: "
                + clusterState.outage().get()
                + ". Work resumes from the last commit.");
      }
      return Observation.OUTAGE;
    }
    // On a healthy cluster, a transaction may take all of its timeout.
    if (failed.isPresent()
        || (failing && clients.stuckFor(application.transactionTimeout()).isPresent())) {
      lastCause = failed.or(() -> stuck).orElseThrow();
      String what =
          failed.isPresent() ? "A transaction failed, and will be done again" : "No commit";
      warn(what + ": " + Failures.explain(lastCause));
      return Observation.FAILING;
    }
    if (!rebalanced) {
      return Observation.HEALTHY;
    }
    Duration unsettled = run.unsettledFor();
    if (unsettled.compareTo(LONG_REBALANCE) > 0) {
      warn(
          "Some tasks have not run for %d s: the group is rebalancing, or their state is being restored."
              .formatted(unsettled.toSeconds()));
    }
    return Observation.REBALANCING;
  }

  private void abortAbandoned() {
    try {
      if (mayAbortAbandoned) {
        abandoned.abort();
      }
    } catch (AuthorizationException | UnsupportedVersionException e) {
      LOG.info("After a crash, output will wait for the transaction timeout: {}", e.toString());
      mayAbortAbandoned = false;
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      LOG.debug("Could not look for the transactions of crashed instances.", e);
    }
  }

  private void warn(String message) {
    warning = message;
    if (!warned || System.nanoTime() - lastWarning >= REPEAT.toNanos()) {
      LOG.warn(message);
      lastWarning = System.nanoTime();
      warned = true;
    }
  }

  private IllegalStateException stalled() {
    return new IllegalStateException(
        ("Commits have kept failing for %d s, although the cluster is healthy."
                + " The last reason: %s. If transactions merely take long, raise"
                + " --transactionTimeoutSeconds. To try for longer, raise --stallTimeoutSeconds.")
            .formatted(
                application.options().stallTimeoutSeconds(),
                Failures.explain(requireNonNull(lastCause)).replaceFirst("\\.$", "")),
        lastCause);
  }

  @Override
  public void close() {
    Threads.stop(thread);
  }
}
