package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each load runs in a JVM of its own, with no flag but the size of its heap. */
@Tag("long")
@EnabledOnOs(value = OS.LINUX, disabledReason = "The peak memory is read from /proc.")
class HardLoadsTest {
  private static final long ROCKSDB_MB = 256;
  private static final long JVM_MB = 300;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  @Test
  void aStepTakesASecondForEachElement() throws Exception {
    finishesOnTheDefaults(Load.SLOW_STEP, 512, 40);
  }

  @Test
  void aMillionWindowsCloseAtOnce() throws Exception {
    finishesOnTheDefaults(Load.WINDOWS, 512, 1_000_000);
  }

  @Test
  void aMillionSessionsCloseAtOnce() throws Exception {
    finishesOnTheDefaults(Load.SESSIONS, 512, 1_000_000);
  }

  @Test
  void aMillionTimersAreDueAtOnce() throws Exception {
    finishesOnTheDefaults(Load.TIMERS, 512, 1_000_000);
  }

  @Test
  void oneElementFansOutToTenMillion() throws Exception {
    finishesOnTheDefaults(Load.FAN_OUT, 512, 10_000_000);
  }

  @Test
  void oneGroupIsLargerThanTheHeap() throws Exception {
    finishesOnTheDefaults(Load.LARGE_GROUP, 512, 70_000);
  }

  @ParameterizedTest
  @EnumSource(names = {"LARGE_ELEMENT", "LARGE_KEY", "LARGE_STATE"})
  void sixtyFourMegabytesPassTheBrokersDefaultLimit(Load load) throws Exception {
    finishesOnTheDefaults(load, 1024, 2);
  }

  private void finishesOnTheDefaults(Load load, int heapMb, long numbers) throws Exception {
    LoadRun run = new LoadRun(load, directory);
    assertThat(measure(run, load, heapMb)).isEqualTo(Worker.DONE);
    assertThat(run.output()).containsExactly(Load.totalBelow(numbers));
  }

  private String measure(LoadRun run, Load load, int heapMb, String... options) throws Exception {
    try (Worker worker = new Worker(directory, List.of("-Xmx" + heapMb + "m"))) {
      long started = System.nanoTime();
      String outcome = run.finish(worker, options);
      long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - started);
      long peakMb = worker.jvm().peakBytes() >> 20;
      System.out.printf(
          "%s %s: %d s, %d s of processor time, peak %d MB: %s%n",
          load,
          List.of(options),
          seconds,
          worker.jvm().processorTime().toSeconds(),
          peakMb,
          outcome);
      assertThat(worker.jvm().log()).doesNotContain("OutOfMemoryError");
      if (outcome.equals(Worker.DONE)) {
        assertThat(worker.jvm().log()).doesNotContain("being fenced", "A transaction failed");
      }
      assertThat(peakMb).isLessThanOrEqualTo(heapMb + ROCKSDB_MB + JVM_MB);
      return outcome;
    }
  }
}
