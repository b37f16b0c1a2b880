package dev.millrace.internal.instance;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.Orphans;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.instance.StallWatch.Sight;
import dev.millrace.internal.start.PlannedApplication;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.streams.KafkaStreams;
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
  private static final Duration PATIENCE = Duration.ofSeconds(3);
  private static final Duration REPEAT = Duration.ofSeconds(15);

  /** Clients time out for up to this long after the cluster is back. */
  private static final Duration AFTERMATH = Duration.ofMinutes(2);

  private final PlannedApplication application;
  private final Supplier<StreamsRun> current;
  private final Orphans orphans;
  private final StallWatch stall;
  private final Thread thread;
  private final AtomicReference<@Nullable Throwable> restartCause = new AtomicReference<>();
  private volatile @Nullable Manifest outgrown;
  private volatile @Nullable RuntimeException failure;
  private volatile long lastOutage = System.nanoTime() - AFTERMATH.toNanos();
  private Sight last = Sight.WELL;
  private long lastWarning = System.nanoTime() - REPEAT.toNanos();
  private boolean warned;
  private @Nullable Throwable lastCause;
  private boolean mayAbortOrphans = true;

  Health(PlannedApplication application, Supplier<StreamsRun> current) {
    this.application = application;
    this.current = current;
    this.orphans = new Orphans(application.cluster(), application.id());
    this.stall =
        new StallWatch(
            Duration.ofSeconds(application.options().getStallTimeoutSeconds()),
            application.transactionTimeout().multipliedBy(2).plus(REPEAT));
    this.thread = new Thread(this::watch, application.id() + "-millrace-health");
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  /** Why the instance should give up, if it should. */
  Optional<RuntimeException> failure() {
    return Optional.ofNullable(failure);
  }

  /** Whether the cluster's topics were seen not to fit the manifest. */
  boolean hasOutgrown(Manifest manifest) {
    return manifest.equals(outgrown);
  }

  void forgetOutgrown() {
    outgrown = null;
  }

  boolean sawOutageLately() {
    return System.nanoTime() - lastOutage < AFTERMATH.toNanos();
  }

  /** A restart counts as a failure to commit, or an instance could restart for ever. */
  void restartedAfter(Throwable cause) {
    restartCause.set(cause);
  }

  private void watch() {
    try {
      for (long before = System.nanoTime(); failure == null; ) {
        Cluster.pause(INTERVAL.toMillis());
        Sight sight = look(current.get());
        long now = System.nanoTime();
        // Time for which the whole process was frozen is no time spent trying.
        Duration elapsed = Duration.ofNanos(Math.min(now - before, PATIENCE.toNanos()));
        before = now;
        if (stall.stalled(sight, elapsed)) {
          failure = stalled();
        } else if (sight == Sight.WELL && last == Sight.WELL && warned) {
          LOG.info("The cluster answers, and no transaction is waiting.");
          warned = false;
        }
        last = sight;
      }
    } catch (RuntimeException e) {
      if (!(e instanceof InterruptException)) {
        failure = e;
      }
    }
  }

  private Sight look(StreamsRun run) {
    Clients clients = run.deployment().clients();
    Optional<Throwable> cause =
        Optional.ofNullable(restartCause.getAndSet(null)).or(clients::takeFailure);
    Optional<String> outage = outage(run.deployment().manifest());
    Duration open = clients.longestWait();
    boolean hung = open.compareTo(application.transactionTimeout()) > 0;
    if (outage.isPresent()) {
      lastOutage = System.nanoTime();
      if (cause.isPresent() || hung || outage.get().startsWith("no broker")) {
        warn("Waiting for the cluster: " + outage.get() + ". Work resumes from the last commit.");
      }
      return Sight.OUTAGE;
    }
    if (cause.isPresent()) {
      lastCause = cause.get();
      warn(
          "A transaction failed, and work resumes from the last commit: "
              + Failures.explain(lastCause));
      return Sight.TROUBLE;
    }
    if (hung) {
      warn("A transaction has not ended after " + open.toSeconds() + " s.");
      return Sight.TROUBLE;
    }
    if (run.state() == KafkaStreams.State.RUNNING) {
      return Sight.WELL;
    }
    abortOrphans();
    return Sight.BUSY;
  }

  /** Describes the application's topics, and says what is wrong with the cluster, if anything. */
  private Optional<String> outage(Manifest manifest) {
    String control = application.control().partition().topic();
    Set<String> topics = new HashSet<>(manifest.topics());
    topics.addAll(manifest.inputPartitions().keySet());
    topics.add(control);
    Map<String, TopicDescription> found;
    try {
      found = application.cluster().describe(topics, PATIENCE);
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      return Optional.of(
          "no broker at %s answers (%s)"
              .formatted(application.cluster().address(), Failures.explain(e)));
    }
    for (TopicDescription topic : found.values()) {
      if (topic.partitions().size()
          > manifest.inputPartitions().getOrDefault(topic.name(), Integer.MAX_VALUE)) {
        outgrown = manifest;
      }
    }
    if (found.size() < topics.size()) {
      outgrown = manifest;
    }
    return found.values().stream()
        .flatMap(
            topic ->
                topic.partitions().stream()
                    .filter(p -> p.leader() == null || p.isr().size() < p.replicas().size())
                    .map(p -> "a replica of " + topic.name() + "-" + p.partition() + " is offline"))
        .findFirst();
  }

  private void abortOrphans() {
    try {
      if (mayAbortOrphans) {
        orphans.abort();
      }
    } catch (AuthorizationException | UnsupportedVersionException e) {
      LOG.info("After a crash, output will wait for the transaction timeout: {}", e.toString());
      mayAbortOrphans = false;
    } catch (ApiException e) {
      LOG.debug("Could not look for the transactions of crashed instances.", e);
    }
  }

  private void warn(String message) {
    if (!warned || System.nanoTime() - lastWarning >= REPEAT.toNanos()) {
      LOG.warn(message);
      lastWarning = System.nanoTime();
      warned = true;
    }
  }

  private IllegalStateException stalled() {
    return new IllegalStateException(
        ("This instance of %s has kept failing to commit for %d s, although the cluster is healthy."
                + " The last reason: %s. If transactions merely take long, raise"
                + " --transactionTimeoutSeconds. To try for longer, raise --stallTimeoutSeconds.")
            .formatted(
                application,
                application.options().getStallTimeoutSeconds(),
                lastCause == null
                    ? "a transaction neither ended nor failed; the producer's log says what it retries"
                    : Failures.explain(lastCause)),
        lastCause);
  }

  @Override
  public void close() {
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
