package dev.millrace.internal.instance;

import dev.millrace.internal.cluster.AbandonedTransactions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.start.PlannedApplication;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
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
    Set<String> formerSelf = formerSelf(application);
    if (!formerSelf.isEmpty()) {
      // A user's own Kafka Streams client reads the views after this start, and before it joins.
      fence(abandoned, formerSelf);
    }
    Thread thread =
        new Thread(
            () -> keepFencing(abandoned, formerSelf), application.id() + "-millrace-fencing");
    thread.setDaemon(true);
    thread.start();
    try {
      return start.get();
    } finally {
      Threads.stop(thread);
    }
  }

  /** An upgrade check takes nobody's place, and may have the options of an instance that runs. */
  private static Set<String> formerSelf(PlannedApplication application) {
    try {
      return application.options().checkUpgrade() ? Set.of() : application.staticMemberIds();
    } catch (KafkaException e) {
      LOG.debug("Could not look for the members that an earlier run has left.", e);
      return Set.of();
    }
  }

  private static void keepFencing(AbandonedTransactions abandoned, Set<String> formerSelf) {
    try {
      while (true) {
        Cluster.pause(PAUSE_MILLIS);
        fence(abandoned, formerSelf);
      }
    } catch (InterruptException e) {
      LOG.debug("The start is over.");
    }
  }

  private static void fence(AbandonedTransactions abandoned, Set<String> formerSelf) {
    try {
      abandoned.abort(formerSelf::contains);
    } catch (KafkaException e) {
      LOG.debug("Could not look for the transactions of crashed instances.", e);
    }
  }
}
