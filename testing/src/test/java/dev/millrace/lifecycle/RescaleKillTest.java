package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.control.Manifest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.beam.sdk.PipelineResult;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Kills real processes in the middle of a rescale, a snapshot and a restore. {@code -Dseeds=N} runs
 * fewer or more than ten seeds.
 */
@Tag("long")
class RescaleKillTest {
  private static final List<String> KEYS = RescaleTest.KEYS;

  private final App app = App.create(2);
  private final List<InstanceProcess> processes = new ArrayList<>();
  private @TempDir Path dir;
  private int rounds;

  static LongStream seeds() {
    return LongStream.rangeClosed(1, Integer.getInteger("seeds", 10));
  }

  @AfterEach
  void killAll() {
    processes.forEach(InstanceProcess::close);
    processes.clear();
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void noTotalIsLostOrCountedTwice(long seed) throws IOException {
    Random random = new Random(seed * 7919);
    start("a", 3);
    sendAndKillMidway(random);

    int revision = manifest().revision();
    start("a", 7);
    start("b", 7);
    killSoonAfterAClaim(revision, random);
    start("a", 7);
    start("b", 7);
    sendAndKillMidway(random);

    start("a", 2);
    awaitExactOutput();
    Path files = dir.resolve("snapshot");
    InstanceProcess doomed = rewinder(Rewinder.Job.SNAPSHOT, files);
    while (!Files.exists(files.resolve("records"))) {
      assertThat(doomed.log()).doesNotContain("Exception");
      app.sendOnes(KEYS, rounds++ % 2);
    }
    Cluster.pause(random.nextInt(500));
    doomed.kill();
    Rewinder rewinder = new Rewinder(app, files);
    if (!Files.exists(files.resolve("snapshot"))) {
      assertThatThrownBy(rewinder::restore).hasMessageContaining("never finished");
      rewinder.snapshot();
    }
    app.sendOnes(KEYS, rounds++ % 2);
    List<String> first = awaitExactOutput();
    killAll();

    Manifest replaced = manifest();
    rewinder(Rewinder.Job.RESTORE, files);
    killSoonAfterAClaim(replaced.revision(), random);
    if (manifest().incarnation().equals(replaced.incarnation())) {
      rewinder.restore();
    }
    assertThat(App.finish(App.run(app.runningSum(app.options(dir.resolve("a"), "--stopAtEnd")))))
        .isEqualTo(PipelineResult.State.DONE);

    List<String> repeated = new ArrayList<>(app.allOutput());
    first.forEach(repeated::remove);
    SnapshotTest.assertEachKeyCountsOnTo(rounds, repeated);
  }

  private void start(String instance, int partitions) throws IOException {
    processes.add(
        new InstanceProcess(
            app,
            InstanceProcess.Job.RUNNING_SUM,
            dir.resolve(instance),
            "--shufflePartitions=" + partitions));
  }

  private InstanceProcess rewinder(Rewinder.Job job, Path files) throws IOException {
    processes.add(new InstanceProcess(Rewinder.class, List.of(), app, job, files));
    return processes.get(processes.size() - 1);
  }

  /** The last round is on its way as the instances die, often in an open transaction. */
  private void sendAndKillMidway(Random random) {
    app.sendOnes(KEYS, rounds++ % 2);
    awaitExactOutput();
    app.sendOnes(KEYS, rounds++ % 2);
    Cluster.pause(random.nextInt(100));
    killAll();
  }

  private List<String> awaitExactOutput() {
    List<String> output = app.awaitOutput(rounds * KEYS.size());
    assertThat(output).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, rounds));
    return output;
  }

  private void killSoonAfterAClaim(int revision, Random random) {
    new Rewinder(app, dir)
        .with(
            brokers -> {
              App.await(
                  "a claim",
                  () -> brokers.control().manifest().orElseThrow().revision() > revision);
              Cluster.pause(random.nextInt(1500));
              killAll();
              System.out.println("Killed with the claim " + brokers.control().claim());
              return brokers;
            });
  }

  private Manifest manifest() {
    return new Rewinder(app, dir).with(brokers -> brokers.control().manifest().orElseThrow());
  }
}
