package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.beam.sdk.PipelineResult;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RescaleTest {
  static final List<String> KEYS =
      IntStream.range(0, 20).mapToObj(key -> "k".repeat(key % 2 == 0 ? 300 : 1) + key).toList();

  private final App app = App.create(2);
  private final List<MillraceResult> started = new CopyOnWriteArrayList<>();
  private @TempDir Path dir;

  @AfterEach
  void stop() {
    started.forEach(MillraceResult::cancel);
  }

  private MillraceResult start(String instance, String... options) {
    MillraceResult result =
        App.run(app.runningSumWithView(app.options(dir.resolve(instance), options)));
    started.add(result);
    return result;
  }

  private void sendAndExpect(int total) {
    app.sendOnes(KEYS, total % 2);
    assertThat(app.awaitOutput(total * KEYS.size()))
        .containsExactlyInAnyOrderElementsOf(App.totals(KEYS, total));
  }

  private List<Integer> partitionsOfTotal() {
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      return List.copyOf(
          cluster
              .partitions(
                  app.ownTopics().stream().filter(name -> name.contains("-total-")).toList())
              .values());
    }
  }

  @Test
  void instancesThatStartTogetherWithAnotherCountKeepEveryKeysState() {
    start("a", "--shufflePartitions=3");
    sendAndExpect(1);
    stop();

    Stream.of("a", "b")
        .map(
            name ->
                CompletableFuture.runAsync(
                    () -> start(name, "--shufflePartitions=7"), job -> new Thread(job).start()))
        .toList()
        .forEach(CompletableFuture::join);

    sendAndExpect(2);
    assertThat(partitionsOfTotal()).containsExactly(7, 7);
  }

  @Tag("long")
  @Test
  void aStepKeepsACountOfItsOwnUntilThatIsEnded() {
    start("a", "--shufflePartitions=2", "--stepPartitions={\"Total\":5}");
    sendAndExpect(1);
    stop();
    start("a", "--shufflePartitions=3");
    sendAndExpect(2);
    assertThat(partitionsOfTotal()).containsExactly(5, 5);
    stop();

    start("a", "--stepPartitions={}");

    sendAndExpect(3);
    assertThat(partitionsOfTotal()).containsExactly(3, 3);
  }

  @Tag("long")
  @Test
  void aRescaleIsRefusedWhileAnInstanceRunsAndACheckChangesNothing() {
    MillraceResult first = start("a", "--shufflePartitions=3");
    sendAndExpect(1);
    Set<String> topics = app.ownTopics();

    assertThatThrownBy(() -> start("b", "--shufflePartitions=4"))
        .hasMessageContaining("cannot be a rescale while an instance");
    assertThat(start("b", "--shufflePartitions=4", "--checkUpgrade").getState())
        .isEqualTo(PipelineResult.State.DONE);

    sendAndExpect(2);
    assertThat(first.getState()).isEqualTo(PipelineResult.State.RUNNING);
    assertThat(app.ownTopics()).isEqualTo(topics);
  }
}
