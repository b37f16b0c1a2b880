package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.internal.control.ControlTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.Pipeline.PipelineExecutionException;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EndingTest {
  private static final List<String> KEYS = List.of("a", "b", "c");

  @TempDir Path dir;
  private final App app = App.create(2);

  @Test
  void stopsAtTheEndLeavesNoThreadAndStaysDone() {
    app.sendOnes(KEYS, 0, 1);
    Set<Thread> before = Thread.getAllStackTraces().keySet();

    MillraceResult first = App.run(app.runningSum(app.options(dir, "--stopAtEnd")));

    assertThat(App.finish(first)).isEqualTo(State.DONE);
    assertThat(first.metrics().allMetrics().getCounters())
        .filteredOn(counter -> counter.getName().getName().equals("added"))
        .singleElement()
        .satisfies(counter -> assertThat(counter.getCommitted()).isEqualTo(6));
    App.await("its threads to end", () -> newClientThreads(before).isEmpty());

    app.sendOnes(KEYS, 0);
    MillraceResult second = App.run(app.runningSum(app.options(dir)));

    assertThat(second.getState()).isEqualTo(State.DONE);
    assertThat(second.metrics().allMetrics().getCounters()).isEmpty();
    assertThat(app.allOutput()).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 2));
  }

  private List<String> newClientThreads(Set<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !before.contains(thread))
        .map(Thread::getName)
        .filter(
            name ->
                name.contains(app.id()) || name.matches(".*(millrace|kafka-(admin|producer)).*"))
        .toList();
  }

  @Test
  void anEmptyPipelineIsDoneAtOnce() {
    assertThat(Pipeline.create(app.options(dir)).run().getState()).isEqualTo(State.DONE);
  }

  @Test
  void aCancelledInstanceLeavesTheGroupAndALaterStartResumes() {
    app.sendOnes(KEYS, 0, 1);
    MillraceResult first = App.run(app.runningSum(app.options(dir, "--shufflePartitions=3")));
    app.awaitOutput(6);

    assertThat(first.waitUntilFinish(Duration.millis(10))).isNull();
    assertThat(first.getState()).isEqualTo(State.RUNNING);
    assertThat(first.cancel()).isEqualTo(State.CANCELLED);
    assertThat(app.members()).isZero();

    assertThatThrownBy(app.windowedSum(app.options(dir))::run).hasMessageContaining("'Total");

    app.sendOnes(KEYS, 1);
    assertThat(App.finish(App.run(app.runningSum(app.options(dir, "--stopAtEnd")))))
        .isEqualTo(State.DONE);
    assertThat(app.allOutput()).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 3));
  }

  @Test
  void aFailureHasTheUsersExceptionAsItsCauseAndShowsNoOutput() {
    app.topics()
        .produce(
            List.of(
                new ProducerRecord<>(app.input(), 0, "a", "one"),
                new ProducerRecord<>(app.input(), 0, "a", "1")));

    MillraceResult result = App.run(app.runningSum(app.options(dir)));

    assertThatThrownBy(() -> App.finish(result))
        .isInstanceOf(PipelineExecutionException.class)
        .hasMessageContaining("Total")
        .hasCauseExactlyInstanceOf(NumberFormatException.class);
    assertThat(result.getState()).isEqualTo(State.FAILED);
    assertThat(app.members()).isZero();
    assertThat(app.allOutput()).isEmpty();
  }

  @Test
  void aDrainThatWasAskedForBeforeAStopIsFinishedByTheNextStart() {
    app.sendOnes(KEYS, 0);
    MillraceResult first = App.run(app.windowedSum(app.options(dir)));
    App.await("the input to be read", () -> app.committedInput() == 3);
    first.cancel();
    Map<String, Object> settings = Map.of("bootstrap.servers", app.servers());
    new ControlTopic(app.id(), settings, settings).requestDrain();
    app.sendOnes(KEYS, 0, 1);

    assertThat(App.finish(App.run(app.windowedSum(app.options(dir))))).isEqualTo(State.DRAINED);
    assertThat(app.allOutput()).containsExactlyInAnyOrder("a@0=1", "b@0=1", "c@0=1");
  }

  @Test
  void instancesThatRaceAtTheFirstStartShareOneApplicationAndDrainTogether() throws IOException {
    app.sendOnes(KEYS, 0, 1);
    List<MillraceResult> instances =
        Stream.of("one", "two")
            .map(name -> app.windowedSum(app.options(dir.resolve(name))))
            .toList()
            .stream()
            .map(
                pipeline ->
                    CompletableFuture.supplyAsync(
                        () -> App.run(pipeline), task -> new Thread(task).start()))
            .toList()
            .stream()
            .map(CompletableFuture::join)
            .toList();
    try {
      App.await("the input to be read", () -> app.committedInput() == 6);
      assertThat(app.allOutput()).isEmpty();

      assertThat(instances.get(0).drain()).isIn(State.DRAINING, State.DRAINED);

      assertThat(instances).map(App::finish).containsOnly(State.DRAINED);
    } finally {
      instances.forEach(MillraceResult::cancel);
    }
    assertThat(app.allOutput()).containsExactlyInAnyOrder("a@0=2", "b@0=2", "c@0=2");
    assertThat(app.windowedSum(app.options(dir)).run().getState()).isEqualTo(State.DRAINED);
  }
}
