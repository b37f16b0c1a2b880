package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.lifecycle.App;
import dev.millrace.testing.support.ChildJvm;
import dev.millrace.testing.support.ClusterProcesses;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Measures the longest time for which some key has no output, while three brokers and then two
 * instances restart in turn. Each job gets a cluster of its own. {@code -Dfaults.rounds} says how
 * often, and the medians are compared.
 */
@Tag("long")
class RollingRestartTest {
  private static final List<String> INSTANCES = List.of("A", "B");
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private record Pauses(List<Duration> brokers, List<Duration> instances) {}

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  private final Map<String, ChildJvm> running = new HashMap<>();

  @Test
  void outputPausesNoLongerThanThatOfPlainKafkaStreams() throws Exception {
    Map<RunningTotal, Pauses> pauses = new EnumMap<>(RunningTotal.class);
    for (RunningTotal job : RunningTotal.values()) {
      pauses.put(job, measure(job));
      System.out.println("Longest pauses of " + job + ": " + pauses.get(job));
    }

    Pauses ours = pauses.get(RunningTotal.MILLRACE);
    Pauses plain = pauses.get(RunningTotal.PLAIN_STREAMS);
    assertThat(median(ours.brokers)).isLessThanOrEqualTo(median(plain.brokers));
    assertThat(median(ours.instances)).isLessThanOrEqualTo(median(plain.instances));
  }

  private Pauses measure(RunningTotal job) throws Exception {
    Path own = Files.createDirectories(directory.resolve(job.name()));
    Pauses pauses = new Pauses(new ArrayList<>(), new ArrayList<>());
    try (ClusterProcesses brokers = new ClusterProcesses(own)) {
      Site site = Site.create(new Topics(brokers.bootstrapServers()), own, "totals");
      try (SteadyFeed feed = new SteadyFeed(site)) {
        longestPause(feed, () -> startAll(job, site));
        for (int round = 0; round < Integer.getInteger("faults.rounds", 3); round++) {
          pauses.brokers.add(
              longestPause(
                  feed,
                  () -> {
                    brokers.restartInTurn();
                    return null;
                  }));
          pauses.instances.add(longestPause(feed, () -> startAll(job, site)));
        }
      } finally {
        running.values().forEach(ChildJvm::close);
        running.clear();
      }
    }
    return pauses;
  }

  /** Starts each instance in turn, after a SIGTERM if it runs, and waits until it has tasks. */
  private Void startAll(RunningTotal job, Site site) throws IOException {
    for (String name : INSTANCES) {
      if (running.containsKey(name)) {
        running.get(name).terminate();
      }
      Set<String> before = site.busyMembers();
      running.put(name, job.startJvm(site, name, Files.createTempFile(directory, name, ".log")));
      App.await(name + " to have tasks", () -> !before.containsAll(site.busyMembers()));
    }
    return null;
  }

  /** Follows the output during the action, and until it has caught up afterwards. */
  private static Duration longestPause(SteadyFeed feed, Callable<Void> action) throws Exception {
    FutureTask<Void> task = new FutureTask<>(action);
    new Thread(task).start();
    long longest = 0;
    long movedAt = System.nanoTime();
    for (int goal = Integer.MAX_VALUE; feed.firstMissing() < goal; ) {
      if (goal == Integer.MAX_VALUE && task.isDone()) {
        task.get();
        goal = feed.sent();
      }
      int reached = feed.firstMissing();
      feed.read();
      long now = System.nanoTime();
      longest = Math.max(longest, now - movedAt);
      movedAt = feed.firstMissing() > reached ? now : movedAt;
      assertThat(Duration.ofNanos(longest)).isLessThan(PATIENCE);
    }
    feed.requireExact();
    return Duration.ofMillis(Duration.ofNanos(longest).toMillis());
  }

  private static Duration median(List<Duration> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }
}
