package dev.millrace.flow;

import static dev.millrace.flow.Backfills.PARTITIONS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.lifecycle.App;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Both kinds of pause on a broker, with two instances and several partitions. */
class FlowControlTest {
  private static final int SHUFFLED = 3000;
  private static final int JOINED = 30_000;

  private final App app = App.create(PARTITIONS);
  private final PacedJobs jobs = new PacedJobs(app);

  @Test
  void fastReadsPauseForSlowStepsSayWhyAndLoseNothing(@TempDir Path directory) {
    String fastTopic = app.topics().create("fast", PARTITIONS);
    String slowTopic = app.topics().create("slow", PARTITIONS);
    String joined = app.topics().create("joined", 1);
    jobs.load(app.input(), SHUFFLED);
    jobs.load(fastTopic, JOINED);
    jobs.load(slowTopic, JOINED);
    List<MillraceResult> instances = new ArrayList<>();
    try (Pace read = Pace.unhindered();
        Pace work = new Pace(1, 50);
        Pace fast = Pace.unhindered();
        Pace slow = new Pace(1, 50)) {
      try {
        for (String name : List.of("a", "b")) {
          Pipeline pipeline =
              Pipeline.create(
                  app.options(
                      directory.resolve(name),
                      "--stopAtEnd",
                      "--shufflePartitions=2",
                      "--shuffleBacklogMb=1"));
          jobs.shuffle(pipeline, read, work);
          Backfills.write(
              jobs.join(pipeline, fastTopic, fast, slowTopic, slow), app.servers(), joined);
          instances.add(App.run(pipeline));
        }
        awaitPauses("It is paused until 'Move");
        awaitPauses("of topic '" + fastTopic + "' is paused, as it is ahead in event time");
        App.await("both instances to have tasks", () -> app.busyMembers() == 2);
        long worked = work.passed();
        App.await("the slow step to go on", () -> work.passed() > worked + 20);

        assertThat(read.passed()).isLessThan(SHUFFLED * PARTITIONS / 2);
        assertThat(fast.passed()).isLessThan(JOINED * PARTITIONS * 3 / 4);
        work.release();
        slow.release();
        assertThat(instances).map(App::finish).containsOnly(State.DONE);
      } finally {
        instances.forEach(MillraceResult::cancel);
      }
    }
    assertThat(app.allOutput()).hasSize(SHUFFLED * PARTITIONS);
    assertThat(app.topics().readAll(joined).stream().map(ConsumerRecord::value).toList())
        .isEqualTo(Backfills.joined(JOINED).toList());
  }

  /** Waits until each task of a stage has committed this reason. */
  private void awaitPauses(String reason) {
    app.topics()
        .consumeUntil(
            Layout.controlTopic(app.id()),
            new StringDeserializer(),
            new ByteArrayDeserializer(),
            records ->
                records.stream()
                        .filter(record -> record.key().startsWith(TaskProgress.KEY_PREFIX))
                        .filter(
                            record ->
                                TaskProgress.decode(record.value()).flow().pause().contains(reason))
                        .map(ConsumerRecord::key)
                        .distinct()
                        .count()
                    == PARTITIONS,
            App.PATIENCE);
  }
}
