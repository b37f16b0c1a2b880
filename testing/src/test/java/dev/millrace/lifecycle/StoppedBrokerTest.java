package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.kafka.CapturedLog;
import dev.millrace.testing.EmbeddedCluster;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A deploy falls into a rolling restart of the brokers. */
@Tag("long")
class StoppedBrokerTest {
  @Test
  void aFirstStartWaitsForTheBrokerThatItsReplicasNeed(@TempDir Path stateDir) {
    try (EmbeddedCluster cluster = EmbeddedCluster.start();
        CapturedLog log = new CapturedLog()) {
      App app = new App(cluster.bootstrapServers(), Topics.uniqueName("app"), "in", "out");
      cluster.createTopic(app.input(), 1);
      cluster.createTopic(app.output(), 1);
      app.sendOnes(List.of("a"), 0);
      cluster.stopBroker(3);

      CompletableFuture<MillraceResult> start =
          CompletableFuture.supplyAsync(() -> App.run(app.runningSum(app.options(stateDir))));
      App.await("the wait", () -> start.isDone() || log.text().contains("need 3 brokers"));
      cluster.startBroker(3);

      MillraceResult result = start.join();
      try {
        assertThat(log.text()).contains("need 3 brokers");
        assertThat(app.awaitOutput(1)).containsExactly("a=1");
      } finally {
        result.cancel();
      }
    }
  }
}
