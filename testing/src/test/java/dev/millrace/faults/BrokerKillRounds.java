package dev.millrace.faults;

import dev.millrace.testing.support.BrokerProcess;
import dev.millrace.testing.support.ChildJvm;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/**
 * Kills the only broker soon after an instance has joined, round after round, under a steady flow.
 *
 * <p>Instances A and B run a {@link RunningTotal}. A round kills B, starts it again on its state 12
 * s later, kills the broker after another 12 s, starts that on its data, and waits for the output
 * to catch up. Every second round waits a moment longer, to kill it in the middle of a commit. The
 * first wrong round ends the run, and the logs and the broker's data stay in the directory.
 */
final class BrokerKillRounds implements AutoCloseable {
  private static final Duration STEP = Duration.ofSeconds(12);
  private static final Duration LONGEST_GAP = Duration.ofSeconds(30);
  private static final Duration PATIENCE = Duration.ofSeconds(90);

  /**
   * A killed broker reads again all that it has not flushed, and it flushes a segment when that
   * rolls. Compaction waits, so that the records of a wrong round can still be read.
   */
  private static final String[] BROKER_SETTINGS = {
    "log.roll.ms=120000",
    "log.flush.offset.checkpoint.interval.ms=5000",
    "log.cleaner.min.compaction.lag.ms=600000",
    "log.initial.task.delay.ms=5000"
  };

  private final RunningTotal job;
  private final BrokerProcess broker;
  private final Site site;
  private final SteadyFeed feed;
  private final Map<String, ChildJvm> instances = new HashMap<>();

  BrokerKillRounds(RunningTotal job, Path directory) throws IOException {
    this.job = job;
    broker = new BrokerProcess(Files.createDirectories(directory), BROKER_SETTINGS);
    site = Site.create(new Topics(broker.bootstrapServers()), directory, "totals");
    feed = new SteadyFeed(site);
  }

  /** Prints a line for each round, and throws an {@link AssertionError} at the first wrong one. */
  void run(int rounds) throws IOException {
    start("A", 0);
    start("B", 0);
    await("the first output", () -> feed.newest() >= 0);
    catchUp();
    for (int round = 1; round <= rounds; round++) {
      try {
        System.out.println("Round " + round + " exact: " + round(round));
      } catch (AssertionError e) {
        System.out.println("Round " + round + " WRONG: " + e.getMessage());
        throw e;
      }
    }
  }

  private String round(int round) throws IOException {
    instances.get("B").kill();
    readFor(STEP);
    start("B", round);
    readFor(STEP);
    LocalTime killed = LocalTime.now(ZoneId.systemDefault()).truncatedTo(ChronoUnit.MILLIS);
    long down = System.nanoTime();
    boolean duringCommit = round % 2 == 0 && broker.killDuringCommit();
    broker.kill();
    // No instance can have seen this number before the broker's death.
    int unseen = feed.sent();
    broker.restart();
    long back = System.nanoTime();
    await("output after the broker's death at " + killed, () -> feed.newest() >= unseen);
    Duration gap = since(back);
    catchUp();
    if (gap.compareTo(LONGEST_GAP) > 0) {
      throw new AssertionError("Output came only " + gap + " after the broker's return.");
    }
    return "broker killed at %s%s, down %.1f s, gap %.1f s, caught up after %.1f s, %d lines"
        .formatted(
            killed,
            duringCommit ? " during a commit" : "",
            seconds(Duration.ofNanos(back - down)),
            seconds(gap),
            seconds(since(back)),
            feed.firstMissing());
  }

  /** Waits twice, since the backlog that builds up during the first wait is short. */
  private void catchUp() {
    for (int pass = 0; pass < 2; pass++) {
      int sent = feed.sent();
      await("the lines of all numbers below " + sent, () -> feed.firstMissing() >= sent);
    }
    feed.requireExact();
  }

  private void start(String name, int round) throws IOException {
    instances.put(name, job.startJvm(site, name, site.file(name + "-" + round + ".log")));
  }

  private void readFor(Duration time) {
    long start = System.nanoTime();
    while (since(start).compareTo(time) < 0) {
      feed.read();
    }
  }

  private void await(String what, BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (since(start).compareTo(PATIENCE) > 0) {
        feed.requireExact();
        throw new AssertionError(
            "Still waiting for %s after %d s. The first number with no line is %d."
                .formatted(what, PATIENCE.toSeconds(), feed.firstMissing()));
      }
      feed.read();
    }
  }

  private static Duration since(long nanos) {
    return Duration.ofNanos(System.nanoTime() - nanos);
  }

  private static double seconds(Duration time) {
    return time.toMillis() / 1000.0;
  }

  @Override
  public void close() {
    instances.values().forEach(ChildJvm::close);
    feed.close();
    broker.kill();
  }

  /** Runs {@code -Dfaults.rounds} rounds of {@code -Dfaults.job} in an empty directory. */
  static void runIn(Path directory) throws IOException {
    RunningTotal job = RunningTotal.valueOf(System.getProperty("faults.job", "MILLRACE"));
    try (BrokerKillRounds rounds = new BrokerKillRounds(job, directory)) {
      rounds.run(Integer.getInteger("faults.rounds", 10));
    }
  }

  /** Takes the directory. */
  public static void main(String[] args) throws IOException {
    runIn(Path.of(args[0]));
  }
}
