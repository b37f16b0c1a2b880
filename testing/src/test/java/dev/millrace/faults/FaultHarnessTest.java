package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the harness. {@code -Dfaults.first}, {@code .last} and {@code .together} choose the seeds.
 */
class FaultHarnessTest {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  static Path directory;

  private static Rig rig;

  @BeforeAll
  static void startBroker() throws IOException {
    rig = new Rig(directory);
  }

  @AfterAll
  static void stopAll() {
    rig.close();
  }

  @Test
  void oneFaultOfEachKindLosesAndRepeatsNothing() throws Exception {
    assertThat(passes(0, random -> List.of(Fault.values()))).isTrue();
  }

  @Test
  @Tag("long")
  void fiftySeedsLoseAndRepeatNothing() throws Exception {
    ExecutorService runs = Executors.newFixedThreadPool(Integer.getInteger("faults.together", 4));
    try {
      Map<Integer, Future<Boolean>> results = new TreeMap<>();
      IntStream.rangeClosed(
              Integer.getInteger("faults.first", 1), Integer.getInteger("faults.last", 50))
          .forEach(seed -> results.put(seed, runs.submit(() -> passes(seed, Fault::draw))));
      List<Integer> failed = new ArrayList<>();
      for (Map.Entry<Integer, Future<Boolean>> result : results.entrySet()) {
        if (!result.getValue().get()) {
          failed.add(result.getKey());
        }
      }
      assertThat(failed).as("the seeds that failed").isEmpty();
    } finally {
      runs.shutdownNow();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"NO_HOOK", "NO_TRANSACTIONS"})
  @Tag("long")
  void aBrokenGuaranteeIsCaught(Sabotage sabotage) throws Exception {
    List<Fault> faults = List.of(Fault.EXCEPTION, Fault.KILL, Fault.WIPE, Fault.KILL);
    try (FaultRun run = new FaultRun(rig, 0, random -> faults, sabotage)) {
      assertThatThrownBy(run::run)
          .isInstanceOf(Model.Violation.class)
          .satisfies(caught -> System.out.println(sabotage + ": " + caught + "; " + run));
    }
  }

  private static boolean passes(int seed, Function<Random, List<Fault>> faults)
      throws IOException, InterruptedException {
    try (FaultRun run = new FaultRun(rig, seed, faults, Sabotage.NONE)) {
      try {
        System.out.println("Seed " + seed + " passed: " + run.run());
        return true;
      } catch (AssertionError | RuntimeException e) {
        System.out.println(
            "Seed " + seed + " FAILED: " + run + ": " + e + "; see " + rig.directory());
        Files.writeString(rig.directory().resolve("seed" + seed + ".log"), run.logs());
        return false;
      }
    }
  }
}
