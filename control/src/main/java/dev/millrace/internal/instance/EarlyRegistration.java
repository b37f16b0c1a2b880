package dev.millrace.internal.instance;

import dev.millrace.internal.cluster.Cluster;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Registers a producer and looks up its topics in the background. Kafka Streams would do so only
 * once the thread has tasks, whose output then waits for it. What fails here is tried again then.
 */
final class EarlyRegistration {
  private static final Logger LOG = LoggerFactory.getLogger(EarlyRegistration.class);

  private final CompletableFuture<Boolean> registered = new CompletableFuture<>();
  private final Thread thread;

  /** Starts the work. Nobody waits for the lookups, which follow the registration. */
  EarlyRegistration(Runnable register, Runnable lookUpTopics) {
    thread = Threads.daemon("millrace-registration", () -> run(register, lookUpTopics));
    thread.start();
  }

  private void run(Runnable register, Runnable lookUpTopics) {
    try {
      register.run();
      registered.complete(true);
      lookUpTopics.run();
    } catch (RuntimeException e) {
      LOG.debug("Could not prepare a producer ahead of its first task.", e);
    } finally {
      registered.complete(false);
    }
  }

  /** Waits for the attempt to register, and returns whether it succeeded. */
  boolean await() {
    return Cluster.await(registered);
  }

  /** Ends the work, which the next producer of the same id must not meet. */
  void stop() {
    Threads.stop(thread);
  }
}
