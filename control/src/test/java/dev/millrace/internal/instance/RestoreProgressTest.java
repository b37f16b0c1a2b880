package dev.millrace.internal.instance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.status.Monitor;
import dev.millrace.internal.status.StatusOptions;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class RestoreProgressTest {
  @Test
  void changelogsAddUpToOnePieceOfWorkThatEndsWithTheLast() {
    TopicPartition first = new TopicPartition("log", 0);
    TopicPartition second = new TopicPartition("log", 1);
    try (Monitor monitor = new Monitor("app", StatusOptions.NONE);
        RestoreProgress restores = new RestoreProgress(monitor)) {
      restores.onRestoreStart(first, "store", 100, 400);
      restores.onRestoreStart(second, "store", 0, 700);
      restores.onBatchRestored(second, "store", 200, 5);
      restores.onRestoreEnd(first, "store", 9);
      assertThat(monitor.work())
          .extracting(work -> work.done() + "/" + work.total())
          .containsExactly("500/1000");
      restores.onRestoreSuspended(second, "store", 5);
      assertThat(monitor.work()).isEmpty();
    }
  }
}
