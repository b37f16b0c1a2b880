package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.support.ChildJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.streams.processor.internals.StoreChangelogReader;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Long, because a store is saved to its disk only every 30 s. */
@Tag("long")
class TailRestoreTest {
  private static final Pattern RESTORED = Pattern.compile("with a total number of (\\d+) records");
  private static final String[] OPTIONS = {"--shufflePartitions=1", "--streamThreads=1"};

  @TempDir Path directory;

  @Test
  void aCrashRestoresOnlyWhatCameAfterTheLastSave() throws Exception {
    LoadRun run = new LoadRun(Load.COUNTS, directory);
    try (Worker worker = new Worker(directory, ChildJvm.FRUGAL)) {
      run.start(worker, OPTIONS);
      run.site.topics().consume(run.site.output(), 100);
      long quietSince = System.currentTimeMillis();
      LoadRun.await(worker, () -> lastSaved(run.site.file("state")) > quietSince);
      run.send(2);
      run.site.topics().consume(run.site.output(), 102);
    }
    List<String> jvmOptions = new ArrayList<>(ChildJvm.FRUGAL);
    jvmOptions.add(
        "-Dorg.slf4j.simpleLogger.log." + StoreChangelogReader.class.getName() + "=info");
    try (Worker worker = new Worker(directory, jvmOptions)) {
      run.start(worker, OPTIONS);
      run.send(100);
      run.site.topics().consume(run.site.output(), 202);
      long restored =
          RESTORED
              .matcher(worker.jvm().log())
              .results()
              .mapToLong(m -> Long.parseLong(m.group(1)))
              .sum();
      System.out.println("Restored " + restored + " changelog records, for 100,000 keys.");
      assertThat(restored).isBetween(2_000L, 5_000L);
    }
    assertThat(run.output())
        .containsExactlyInAnyOrderElementsOf(
            IntStream.range(0, 100)
                .boxed()
                .flatMap(n -> IntStream.rangeClosed(1, n < 2 ? 3 : 2).mapToObj(i -> n + "=" + i))
                .toList());
  }

  /** When RocksDB last wrote a table of the stateful stage. */
  private static long lastSaved(Path state) throws IOException {
    try (Stream<Path> files = Files.walk(state)) {
      return files
          .filter(file -> file.toString().matches(".*strained.*\\.sst"))
          .mapToLong(file -> file.toFile().lastModified())
          .max()
          .orElse(0);
    } catch (UncheckedIOException e) {
      return 0; // RocksDB has just removed a file.
    }
  }
}
