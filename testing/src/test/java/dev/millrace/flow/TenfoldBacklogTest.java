package dev.millrace.flow;

import static dev.millrace.flow.Backfills.PARTITIONS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.lifecycle.App;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.apache.beam.sdk.Pipeline;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Node;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Measures, on the defaults, the peaks that flow control bounds, for a backlog and for ten times as
 * much. {@code -Dtest.scale=N} makes all of them N times as large.
 */
@Tag("long")
class TenfoldBacklogTest {
  private static final int SCALE = Integer.getInteger("test.scale", 1);
  private static final Duration PATIENCE = Duration.ofMinutes(10L * SCALE);

  /** A broker deletes purged segments only every five minutes, unless it is told otherwise. */
  @AutoClose
  private final EmbeddedBroker broker =
      EmbeddedBroker.start(
          Map.of(
              "log.retention.check.interval.ms", "1000",
              "log.initial.task.delay.ms", "0",
              "log.segment.delete.delay.ms", "0"));

  @TempDir Path directory;

  @Test
  void theShuffleBehindASlowStepGrowsByAtMostHalf() {
    long once = peakShuffleBytes(20_000 * SCALE);
    long tenfold = peakShuffleBytes(200_000 * SCALE);

    System.out.printf("Peak of the shuffle: %,d and %,d bytes on the broker%n", once, tenfold);
    assertThat(tenfold).isLessThanOrEqualTo(once * 3 / 2);
  }

  @Test
  void theStateOfASkewedJoinGrowsByAtMostHalf() {
    long once = peakUnjoined(30_000 * SCALE);
    long tenfold = peakUnjoined(300_000 * SCALE);

    System.out.printf("Peak of the join: %,d and %,d elements%n", once, tenfold);
    assertThat(tenfold).isLessThanOrEqualTo(once * 3 / 2);
  }

  /**
   * The slow step takes at most 4 MB a second on each thread. The larger run is watched for twice
   * as long as the smaller one lasts, by when an unhindered read would have ended.
   */
  private long peakShuffleBytes(int count) {
    App app = App.create(new Topics(broker.bootstrapServers()), PARTITIONS);
    PacedJobs jobs = new PacedJobs(app);
    jobs.load(app.input(), count);
    try (Pace read = Pace.unhindered();
        Pace work = new Pace(10, 10);
        Admin admin = app.topics().admin()) {
      Pipeline pipeline = pipeline(app);
      jobs.shuffle(pipeline, read, work);
      long watched = (long) Math.min(count, 40_000 * SCALE) * PARTITIONS;
      return peak(pipeline, () -> shuffleBytes(admin, app), () -> work.passed() >= watched);
    }
  }

  private static long shuffleBytes(Admin admin, App app) {
    List<Integer> brokers =
        Cluster.await(admin.describeCluster().nodes()).stream().map(Node::id).toList();
    return Cluster.await(admin.describeLogDirs(brokers).allDescriptions()).values().stream()
        .flatMap(directories -> directories.values().stream())
        .flatMap(logs -> logs.replicaInfos().entrySet().stream())
        .filter(log -> log.getKey().topic().matches(app.id() + "-.*-shuffle"))
        .mapToLong(log -> log.getValue().size())
        .sum();
  }

  /** Returns the most elements that had been read, and whose window had not yet fired. */
  private long peakUnjoined(int count) {
    App app = App.create(new Topics(broker.bootstrapServers()), PARTITIONS);
    PacedJobs jobs = new PacedJobs(app);
    String slowTopic = app.topics().create("slow", PARTITIONS);
    jobs.load(app.input(), count);
    jobs.load(slowTopic, count);
    try (Pace fast = Pace.unhindered();
        Pace slow = new Pace(25, 10);
        Pace groups = Pace.unhindered()) {
      Pipeline pipeline = pipeline(app);
      jobs.join(pipeline, app.input(), fast, slowTopic, slow).apply("Groups", groups.step());
      LongSupplier joined = () -> groups.passed() * 2 * Backfills.GROUP;
      return peak(
          pipeline,
          () -> fast.passed() + slow.passed() - joined.getAsLong(),
          () -> joined.getAsLong() >= 2L * count * PARTITIONS);
    }
  }

  private Pipeline pipeline(App app) {
    return Pipeline.create(app.options(directory, "--stopAtEnd", "--streamThreads=2"));
  }

  private static long peak(Pipeline pipeline, LongSupplier size, BooleanSupplier done) {
    MillraceResult result = App.run(pipeline);
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    long peak = 0;
    try {
      while (!done.getAsBoolean()) {
        assertThat(System.nanoTime() - deadline).as("The time past the deadline").isNegative();
        peak = Math.max(peak, size.getAsLong());
        Cluster.pause(200);
      }
      return peak;
    } finally {
      result.cancel();
    }
  }
}
