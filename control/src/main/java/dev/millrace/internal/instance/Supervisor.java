package dev.millrace.internal.instance;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.start.PlannedApplication;
import dev.millrace.internal.start.StartDecision;
import dev.millrace.internal.status.Monitor;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.beam.sdk.metrics.MetricResults;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs this process's instance of an application. One thread owns the life cycle: it waits for the
 * end, restarts Kafka Streams when an input has grown or a fault has killed the client, and cleans
 * up.
 */
public final class Supervisor {
  private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
  private static final Duration CHECK_INTERVAL = Duration.ofMillis(250);
  private static final Duration GRACE_AFTER_DELETION = Duration.ofSeconds(2);
  private static final Duration BEFORE_RETRYING = Duration.ofSeconds(1);
  private static final Duration GRACE_BEYOND_TRANSACTION = Duration.ofSeconds(5);

  private final PlannedApplication application;
  private final Health health;
  private final Semaphore wakeUps = new Semaphore(0);
  private final CompletableFuture<State> end = new CompletableFuture<>();
  private final Thread owner;
  private final Thread onSigterm;
  private final InstanceMetrics metrics = new InstanceMetrics();
  private StartDecision decision;
  private volatile @Nullable StreamsRun run;
  private volatile boolean cancelled;
  private volatile @Nullable Throwable failure;

  /**
   * This is true while the owner thread may be blocked on the cluster with no transaction to end.
   */
  private boolean interruptible;

  private Supervisor(PlannedApplication application) {
    this.application = application;
    this.decision = StartDecision.forStart(application);
    this.health = new Health(application, () -> requireNonNull(run));
    this.owner = new Thread(this::supervise, application.id() + "-millrace");
    this.onSigterm = new Thread(this::cancel, application.id() + "-millrace-shutdown");
  }

  /** Starts an instance, which owns the application from here on. */
  public static Supervisor start(PlannedApplication application) {
    try {
      return ClusterWait.repeat(
          application,
          () -> {
            Supervisor instance = new Supervisor(application);
            instance.begin();
            return instance;
          });
    } catch (RuntimeException | Error e) {
      Utils.closeQuietly(application, "the application");
      throw e;
    }
  }

  private void begin() {
    if (decision.finished() || decision.plan().stages().isEmpty()) {
      if (!application.options().checkUpgrade()) {
        LOG.info(
            "Nothing to do: {} has finished. To run it again, use dev.millrace.Reset.",
            application);
      }
      application.close();
      end.complete(decision.draining() ? State.DRAINED : State.DONE);
      return;
    }
    launch();
    try {
      health.start();
      // The application goes on after run() has returned, whatever becomes of the caller.
      owner.setDaemon(false);
      Runtime.getRuntime().addShutdownHook(onSigterm);
      owner.start();
    } catch (RuntimeException | Error e) {
      failure = e;
      finish(State.FAILED);
      throw e;
    }
  }

  private void launch() {
    Deployment deployment = new Deployment(application, decision, metrics, wakeUps::release);
    StreamsRun next = new StreamsRun(deployment, wakeUps::release);
    try {
      deployment.show(next::isRunning, health::warning);
      next.start();
    } catch (RuntimeException | Error e) {
      Thread.interrupted();
      Utils.closeQuietly(() -> next.stop(grace()), "Kafka Streams");
      throw e;
    }
    run = next;
    LOG.info("Started {}, with {} stages.", application, decision.plan().stages().size());
  }

  private void supervise() {
    State state = State.FAILED;
    try {
      state = awaitEnd();
    } catch (RuntimeException | Error e) {
      failure = e;
    }
    finish(state);
  }

  /** Closes everything, whatever throws on the way, and makes the final state known. */
  private void finish(State state) {
    try (application) {
      health.close();
      if (state != State.FAILED) {
        // The last bundles of a pipeline that has ended have no second chance at their finalizers.
        requireNonNull(run).deployment().host().awaitBundles(() -> !cancelled);
      }
      if (state == State.DONE || state == State.DRAINED) {
        requireNonNull(run).deployment().clients().staticMembership().leaveAtClose();
      }
      boolean clean = requireNonNull(run).stop(grace());
      // Closing ends a bundle, which runs user code.
      if (state == State.CANCELLED && clean) {
        requireNonNull(run).deployment().host().failure().ifPresent(cause -> failure = cause);
      }
    } catch (RuntimeException | Error e) {
      Throwable first = failure;
      if (first == null) {
        failure = new IllegalStateException("It could not stop: " + Failures.explain(e), e);
      } else {
        LOG.warn("This instance of {} could not stop cleanly.", application, e);
      }
    } finally {
      forgetShutdownHook();
      if (failure == null) {
        LOG.info("This instance of {} has ended as {}.", application, state);
      } else {
        LOG.error("This instance of {} has failed: {}", application, failure.getMessage());
      }
      end.complete(failure == null ? state : State.FAILED);
    }
  }

  private State awaitEnd() {
    while (true) {
      StreamsRun current = requireNonNull(run);
      Deployment deployment = current.deployment();
      // The fatal error is read first, because a step's failure is recorded before it kills the
      // client.
      Optional<Throwable> fatalError = current.fatalError();
      failure = deployment.failure().or(health::failure).orElse(null);
      if (failure != null) {
        return State.FAILED;
      } else if (deployment.done() || decision.finished()) {
        return deployment.draining() || decision.draining() ? State.DRAINED : State.DONE;
      } else if (cancelled) {
        return State.CANCELLED;
      } else if (fatalError.isPresent()
          || deployment.outdated()
          || deployment.newTopic().isPresent()
          || health.topicChange(deployment.manifest()).isPresent()) {
        restart(current, fatalError.orElse(null));
      } else {
        awaitWakeUp(CHECK_INTERVAL);
      }
    }
  }

  private void restart(StreamsRun old, @Nullable Throwable fatalError) {
    // Kafka's producer tries again and again to commit the offsets of a topic that is gone.
    Duration grace = old.deployment().lostATopic() ? GRACE_AFTER_DELETION : grace();
    if (fatalError == null && !old.deployment().lostATopic()) {
      old.deployment().host().awaitBundles(() -> false);
    }
    // A step that was interrupted, because its thread did not stop, has not failed by itself.
    if (old.stop(grace) && old.deployment().failure().isPresent()) {
      return;
    }
    while (!cancelled && health.failure().isEmpty()) {
      try {
        if (old.hasClosed()) {
          allowInterrupt(true);
          relaunch(fatalError);
          return;
        }
      } catch (RuntimeException e) {
        if (cancelled) {
          return;
        }
        if (!Failures.isTransient(e) && !Failures.isOfTheCluster(e)) {
          throw e;
        }
        LOG.warn("Cannot restart yet: {}", e.toString());
        health.restartedAfter(e);
      } finally {
        allowInterrupt(false);
      }
      awaitWakeUp(BEFORE_RETRYING);
    }
  }

  private void relaunch(@Nullable Throwable fatalError) {
    StaticMembership.requireNotFenced(fatalError);
    Manifest before = decision.manifest();
    boolean mayBeTransient =
        fatalError == null
            || Failures.isTransient(fatalError)
            || Failures.isOfTheCluster(fatalError)
            || health.sawOutageLately();
    decision = decision.forRestart(application);
    if (decision.finished()) {
      return;
    }
    // New partitions kill the client too, if it hears of them first.
    if (fatalError != null && decision.manifest().equals(before)) {
      if (!mayBeTransient) {
        throw new IllegalStateException(Failures.explain(fatalError), fatalError);
      }
      LOG.warn("Restarting from the last commit, after: {}", Failures.explain(fatalError));
      health.restartedAfter(fatalError);
      Cluster.pause(BEFORE_RETRYING.toMillis());
    }
    health.forgetTopicChange();
    launch();
  }

  private synchronized void allowInterrupt(boolean allowed) {
    interruptible = allowed;
    Thread.interrupted();
  }

  private void awaitWakeUp(Duration longest) {
    try {
      if (wakeUps.tryAcquire(longest.toMillis(), TimeUnit.MILLISECONDS)) {
        wakeUps.drainPermits();
      }
    } catch (InterruptedException e) {
      cancelled = true;
    }
  }

  private Duration grace() {
    return application.commitPatience().plus(GRACE_BEYOND_TRANSACTION);
  }

  private void forgetShutdownHook() {
    try {
      Runtime.getRuntime().removeShutdownHook(onSigterm);
    } catch (IllegalStateException e) {
      LOG.debug("The JVM is shutting down, so the hook is what stopped this instance.", e);
    }
  }

  public State state() {
    StreamsRun current = run;
    boolean draining = current != null && current.deployment().draining();
    return end.getNow(draining ? State.DRAINING : State.RUNNING);
  }

  /** Returns a future that completes once this instance has stopped and cleaned up. */
  public Future<State> end() {
    return end;
  }

  /** Returns why this instance has failed, if it has. */
  public Optional<Throwable> failure() {
    return end.isDone() ? Optional.ofNullable(failure) : Optional.empty();
  }

  /**
   * Returns the deployment that runs now, or ran last. There is none if the application had
   * finished before this start.
   */
  public Optional<Deployment> deployment() {
    return Optional.ofNullable(run).map(StreamsRun::deployment);
  }

  public Monitor monitor() {
    return application.monitor();
  }

  /** Returns the metrics of the Kafka Streams client that runs now, and of its own clients. */
  public Map<MetricName, ? extends Metric> kafkaMetrics() {
    StreamsRun current = run;
    return current == null || current.hasClosed() ? Map.of() : current.metrics();
  }

  public MetricResults metrics() {
    return metrics.results();
  }

  /** Commits, leaves the group, and returns the final state. */
  public State cancel() {
    cancelled = true;
    synchronized (this) {
      if (interruptible) {
        owner.interrupt();
      }
    }
    wakeUps.release();
    return end.join();
  }

  /** Asks the whole application to drain, unless this instance has ended. */
  public State drain() throws IOException {
    if (!end.isDone()) {
      requireNonNull(run).deployment().drain();
    }
    return state();
  }
}
