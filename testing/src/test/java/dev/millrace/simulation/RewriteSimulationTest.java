package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.store.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rescales, snapshots and restores on the model of Kafka. {@code -Dseed=N} runs one seed. */
class RewriteSimulationTest {
  private static final LedgerPipeline LEDGER = LedgerPipeline.create();

  /** Seeds this far apart fall into rounds that crash and into rounds that freeze. */
  private static final int STRIDE = 131;

  private static @TempDir Path files;
  private static CrashAims aims;

  @BeforeAll
  static void findTheSteps() {
    aims = new CrashAims(run(0, CrashAims.NONE).wholeRuns);
  }

  @Test
  void outputIsExactThroughCrashesOfEachOperation() {
    long first = Long.getLong("seed", 0);
    int seeds = Integer.getInteger("seeds", Long.getLong("seed") == null ? 3 : 1);

    assertThat(
            LongStream.iterate(first, seed -> seed + STRIDE)
                .limit(seeds)
                .mapToObj(seed -> run(seed, aims))
                .map(run -> run.tables)
                .toList())
        .allSatisfy(tables -> assertThat(tables).contains(Table.MARK));
  }

  @Tag("long")
  @Test
  void twoThousandSeedsCrashAtEveryStepAndMoveEveryKindOfRow() {
    Set<String> crashes = ConcurrentHashMap.newKeySet();
    Set<Table> tables = ConcurrentHashMap.newKeySet();
    Map<String, Set<String>> commonSteps = new ConcurrentHashMap<>(aims.steps());

    LongStream.range(0, Integer.getInteger("seeds", 2000))
        .parallel()
        .mapToObj(seed -> run(seed, aims))
        .forEach(
            run -> {
              crashes.addAll(run.crashes);
              tables.addAll(run.tables);
              run.wholeRuns.forEach(
                  (operation, steps) ->
                      commonSteps.merge(
                          operation,
                          steps,
                          (some, others) ->
                              some.stream().filter(others::contains).collect(Collectors.toSet())));
            });

    assertThat(commonSteps).containsOnlyKeys("rescale", "snapshot", "restore");
    commonSteps.values().forEach(steps -> assertThat(crashes).containsAll(steps));
    // Only values of over 768 KiB, and views of over 10,000 chunks, leave these. The stored
    // application of the release has them.
    assertThat(tables)
        .containsAll(
            EnumSet.complementOf(
                EnumSet.of(Table.LARGE, Table.LARGE_PART, Table.FRAME_PART, Table.RETIRED_PANE)));
  }

  private static RewriteRun run(long seed, CrashAims aims) {
    try {
      RewriteRun run = new RewriteRun(LEDGER, seed, aims, files).check();
      Utils.delete(files.resolve("seed-" + seed).toFile());
      return run;
    } catch (IOException | RuntimeException | AssertionError e) {
      throw new AssertionError(
          "Seed %d is wrong. Repeat it with -Dseed=%d.".formatted(seed, seed), e);
    }
  }
}
