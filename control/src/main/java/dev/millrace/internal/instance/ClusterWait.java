package dev.millrace.internal.instance;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.start.InstanceOptions;
import dev.millrace.internal.start.PlannedApplication;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Repeats a part of a start for as long as the cluster is down or behind, and logs the wait. An
 * interrupt ends it. An upgrade check never waits, since a person or a build wants its answer.
 */
public final class ClusterWait {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterWait.class);
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final long LONGEST_PAUSE_MILLIS = 1_000;
  private static final Duration REPEAT = Duration.ofSeconds(15);

  private ClusterWait() {}

  /** Returns the result of the first attempt that works, on a cluster that has answered before. */
  public static <T> T repeat(InstanceOptions options, Supplier<T> attempt) {
    return repeatIf(options, () -> true, attempt);
  }

  /** Does the same for an attempt that may have to read past a crashed instance's transaction. */
  public static <T> T repeat(PlannedApplication application, Supplier<T> attempt) {
    return StartFencing.during(application, () -> repeat(application.options(), attempt));
  }

  /**
   * Does the same where the address may be wrong, which looks just like a cluster that is down.
   *
   * @param hasRunBefore is asked after a failure, which is thrown unless it says yes
   */
  public static <T> T repeatIf(
      InstanceOptions options, BooleanSupplier hasRunBefore, Supplier<T> attempt) {
    long lastWarning = System.nanoTime() - REPEAT.toNanos();
    for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      try {
        return attempt.get();
      } catch (RuntimeException e) {
        if (options.checkUpgrade() || !Failures.isOfTheCluster(e) || !hasRunBefore.getAsBoolean()) {
          throw e;
        }
        if (System.nanoTime() - lastWarning >= REPEAT.toNanos()) {
          LOG.warn("Waiting for the cluster, in order to start: {}", Failures.explain(e));
          lastWarning = System.nanoTime();
        }
      }
      Cluster.pause(pause);
    }
  }
}
