package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.internal.snapshot.Replay;
import dev.millrace.internal.snapshot.Snapshot;
import dev.millrace.testing.Broker;
import dev.millrace.testing.BrokerExtension;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(BrokerExtension.class)
class SnapshotTest {
  private static final List<String> KEYS = RescaleTest.KEYS;

  private final App app = App.create(2);
  private @TempDir Path dir;

  private Rewinder on(App target) {
    return new Rewinder(target, dir.resolve("snapshot"));
  }

  private Pipeline sums(App target, String... options) {
    return target.runningSumWithView(target.options(dir.resolve("state"), options));
  }

  /** Runs until the output has this many records in all, and returns those after the first ones. */
  private List<String> runUntil(App target, int before, int count) {
    MillraceResult result = App.run(sums(target));
    try {
      target.awaitOutput(count);
    } finally {
      result.cancel();
    }
    return target.topics().readAll(target.output()).stream()
        .sorted(Comparator.comparingLong(ConsumerRecord::timestamp))
        .skip(before)
        .map(record -> record.key() + "=" + record.value())
        .toList();
  }

  private static List<String> totals(int... totals) {
    return IntStream.of(totals)
        .boxed()
        .flatMap(total -> KEYS.stream().map(key -> key + "=" + total))
        .toList();
  }

  @Test
  void aSnapshotUnderLoadGoesOnToTheSameOutputOnAnotherCluster(Broker second) {
    MillraceResult running = App.run(sums(app, "--shufflePartitions=3"));
    MillraceResult other = App.run(app.runningSumWithView(app.options(dir.resolve("other"))));
    int rounds = 0;
    try {
      app.sendOnes(KEYS, rounds++);
      app.awaitOutput(KEYS.size());
      CompletableFuture<Snapshot> taking =
          CompletableFuture.supplyAsync(on(app)::snapshot, job -> new Thread(job).start());
      while (!taking.isDone()) {
        app.sendOnes(KEYS, rounds++ % 2);
      }
      taking.join();
      app.sendOnes(KEYS, rounds++ % 2);
      assertThat(app.awaitOutput(rounds * KEYS.size()))
          .containsExactlyInAnyOrderElementsOf(App.totals(KEYS, rounds));
    } finally {
      running.cancel();
      other.cancel();
    }
    App moved =
        new App(second.bootstrapServers(), Topics.uniqueName("moved"), app.input(), app.output());
    assertThatThrownBy(on(moved)::restore).hasMessageContaining("no such topic");
    second.createTopic(app.input(), 2, Map.of("retention.ms", "-1"));
    second.createTopic(app.output(), 2);
    assertThatThrownBy(on(moved)::restore).hasMessageContaining("ends at offset 0");
    assertThat(moved.ownTopics()).isEmpty();
    moved
        .topics()
        .produce(
            app.topics().readAll(app.input()).stream()
                .map(
                    each ->
                        new ProducerRecord<>(
                            each.topic(), each.partition(), 0L, each.key(), each.value()))
                .toList());

    on(moved).restore();

    assertThatThrownBy(moved.windowedSum(moved.options(dir))::run)
        .hasMessageContaining("cannot take over the state");
    assertThat(App.finish(App.run(sums(moved, "--stopAtEnd"))))
        .isEqualTo(PipelineResult.State.DONE);
    assertEachKeyCountsOnTo(rounds, moved.allOutput());
  }

  /** Each key must go on from some total that the snapshot has, one by one. */
  static void assertEachKeyCountsOnTo(int last, List<String> output) {
    for (String key : KEYS) {
      List<Integer> totals =
          output.stream()
              .filter(line -> line.startsWith(key + "="))
              .map(line -> Integer.valueOf(line.substring(key.length() + 1)))
              .sorted()
              .toList();
      assertThat(totals)
          .isNotEmpty()
          .doesNotContain(1)
          .isEqualTo(IntStream.rangeClosed(last - totals.size() + 1, last).boxed().toList());
    }
  }

  @Tag("long")
  @Test
  void aRestoreUndoesADrainAndRepeatsWhatCameAfterTheSnapshot() throws IOException {
    app.sendOnes(KEYS, 0);
    runUntil(app, 0, KEYS.size());
    on(app).snapshot();
    app.sendOnes(KEYS, 1);
    MillraceResult drained = App.run(sums(app, "--shufflePartitions=3"));
    app.awaitOutput(2 * KEYS.size());
    drained.drain();
    assertThat(App.finish(drained)).isEqualTo(PipelineResult.State.DRAINED);
    int topics = app.ownTopics().size();

    on(app).restore();
    app.sendOnes(KEYS, 0);

    assertThat(runUntil(app, 2 * KEYS.size(), 4 * KEYS.size()))
        .containsExactlyInAnyOrderElementsOf(totals(2, 3));
    assertThat(app.ownTopics()).hasSize(topics);
  }

  @Tag("long")
  @Test
  void anInputWithOtherRecordsIsRefused(Broker second) {
    app.sendOnes(KEYS, 0);
    runUntil(app, 0, KEYS.size());
    on(app).snapshot();
    App moved = app.at(second.bootstrapServers());
    second.createTopic(app.input(), 2, Map.of("retention.ms", "-1"));
    moved.sendOnes(List.of("one more"), 0);
    moved.sendOnes(KEYS, 0);

    assertThatThrownBy(on(moved)::restore).hasMessageContaining("has another record at offset 19");
  }

  @Tag("long")
  @Test
  void aReplayStartsAtATimeWithoutTheStateOrAtAnOffsetWithIt() {
    app.sendOnes(KEYS, 0, 1);
    app.topics()
        .produce(
            KEYS.stream()
                .map(key -> new ProducerRecord<>(app.input(), 0, 5000L, key, "1"))
                .toList());
    runUntil(app, 0, 3 * KEYS.size());

    on(app).replay(new Replay.Request(1000L, List.of(), Map.of(), false));
    assertThat(runUntil(app, 3 * KEYS.size(), 4 * KEYS.size()))
        .containsExactlyInAnyOrderElementsOf(totals(1));

    on(app)
        .replay(
            new Replay.Request(
                null, List.of(), Map.of(new TopicPartition(app.input(), 1), 0L), true));
    assertThat(runUntil(app, 4 * KEYS.size(), 5 * KEYS.size()))
        .containsExactlyInAnyOrderElementsOf(totals(2));
  }
}
