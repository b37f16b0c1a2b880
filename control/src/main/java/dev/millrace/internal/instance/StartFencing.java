package dev.millrace.internal.instance;

import dev.millrace.internal.cluster.AbandonedTransactions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.start.PlannedApplication;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends abandoned transactions while an instance starts. A start reads committed progress and views,
 * and would otherwise wait for the timeout of a transaction that a crash has left open.
 */
final class StartFencing {
  private static final Logger LOG = LoggerFactory.getLogger(StartFencing.class);
  private static final long PAUSE_MILLIS = 1_000;

  private StartFencing() {}

  /** Returns the result of the start. */
  static <T> T during(PlannedApplication application, Supplier<T> start) {
    AbandonedTransactions abandoned =
        new AbandonedTransactions(application.cluster(), application.id());
    Thread thread =
        new Thread(() -> fence(abandoned, application), application.id() + "-millrace-fencing");
    thread.setDaemon(true);
    thread.start();
    try {
      return start.get();
    } finally {
      Threads.stop(thread);
    }
  }

  private static Set<String> formerSelf(PlannedApplication application) {
    try {
      return StaticMembership.memberIds(application);
    } catch (KafkaException e) {
      LOG.debug("Could not look for the members that an earlier run has left.", e);
      return Set.of();
    }
  }

  private static void fence(AbandonedTransactions abandoned, PlannedApplication application) {
    // These are noted at once, before this run's threads have joined under the same name.
    Set<String> formerSelf = formerSelf(application);
    while (!Thread.currentThread().isInterrupted()) {
      try {
        Cluster.pause(PAUSE_MILLIS);
        abandoned.abort(formerSelf::contains);
      } catch (KafkaException e) {
        LOG.debug("Could not look for the transactions of crashed instances.", e);
      }
    }
  }
}
