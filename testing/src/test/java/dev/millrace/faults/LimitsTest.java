package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.support.ChildJvm;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What is past a limit ends the instance at once, and the failure says what to do. */
class LimitsTest {
  @TempDir static Path directory;

  private static Worker worker;

  @BeforeAll
  static void startWorker() throws IOException {
    worker = new Worker(directory, ChildJvm.FRUGAL);
  }

  @AfterAll
  static void stopWorker() {
    worker.close();
  }

  @ParameterizedTest
  @EnumSource(names = {"LARGE_ELEMENT", "LARGE_KEY", "LARGE_STATE"})
  void aValuePastTheLimitNamesTheStepAndTheOption(Load load) throws Exception {
    LoadRun run = new LoadRun(load, directory);
    assertThat(run.finish(worker, "--maxElementBytes=60000000", "--streamThreads=1"))
        .contains(Load.STEP, "the limit is 60000000", "--maxElementBytes");
    assertThat(run.output()).isEmpty();
  }

  @Test
  @Tag("long")
  void aFanOutThatOutlastsItsTransactionIsBlamedRatherThanTheStepsAfterIt() throws Exception {
    LoadRun run = new LoadRun(Load.FLOOD, directory);
    assertThat(run.finish(worker, "--transactionTimeoutSeconds=3"))
        .contains("Step '" + Load.STEP, "--transactionTimeoutSeconds");
    assertThat(run.output()).isEmpty();
  }

  @Test
  void aRecordTooLargeForTheUsersTopicNamesTheStepTheTopicAndTheSetting() throws Exception {
    LoadRun run = new LoadRun(Load.LARGE_RECORD, directory);
    assertThat(run.finish(worker))
        .contains("Write " + Load.STEP, run.site.output(), "max.request.size", "max.message.bytes");
    assertThat(run.output()).isEmpty();
  }
}
