package dev.millrace.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.Reset;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.support.ChildJvm;
import dev.millrace.testing.support.SharedBroker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResetTest {
  private static final List<String> KEYS = List.of("a", "b");

  @TempDir Path dir;
  private final App app = App.create(2);

  @Test
  void deletesOnlyTheApplicationsOwnThingsAndItsNextStartIsAFirstOne() throws Exception {
    String neighbour = app.id() + "-eu-total-changelog";
    SharedBroker.get().createTopic(neighbour, 1);
    app.sendOnes(KEYS, 0);
    Path elsewhere = dir.resolve("elsewhere");
    App.finish(App.run(app.runningSum(app.options(elsewhere, "--stopAtEnd"))));
    Set<String> topics = app.ownTopics();

    List<String> listed = Reset.list(app.options(elsewhere));

    assertThat(listed)
        .hasSize(topics.size() - 1 + 2)
        .contains("consumer group " + app.id(), "directory " + elsewhere.resolve(app.id()))
        .doesNotContain("topic " + neighbour);
    assertThat(app.ownTopics()).isEqualTo(topics);

    List<String> command = ChildJvm.command(ChildJvm.FRUGAL, Reset.class);
    command.addAll(
        List.of(
            "--applicationId=" + app.id(),
            "--bootstrapServers=" + app.servers(),
            "--stateDir=" + dir));
    Process reset = new ProcessBuilder(command).redirectErrorStream(true).start();

    assertThat(reset.inputReader(UTF_8).lines())
        .contains("topic " + app.id() + "-millrace-control")
        .endsWith("All of these were deleted.");
    assertThat(reset.waitFor()).isZero();
    assertThat(app.ownTopics()).containsExactly(neighbour);
    assertThat(app.committedInput()).isZero();

    // The state directory that the reset could not see is now stale.
    assertThat(App.finish(App.run(app.runningSum(app.options(elsewhere, "--stopAtEnd")))))
        .isEqualTo(State.DONE);
    assertThat(app.allOutput()).containsExactlyInAnyOrder("a=1", "b=1", "a=1", "b=1");
    Reset.run(app.options(elsewhere));
    assertThat(elsewhere).isEmptyDirectory();
    assertThat(Reset.run(app.options(elsewhere))).isEmpty();
  }

  @Test
  void refusesBesideALiveInstanceWaitsOutADeadOneAndFinishesAResetThatBrokeOff() {
    app.sendOnes(KEYS, 0);
    MillraceResult live = App.run(app.runningSum(app.options(dir)));
    try {
      app.awaitOutput(2);
      Set<String> topics = app.ownTopics();
      // The wait for dead members follows the session timeout of the one who waits.
      MillraceOptions other =
          app.options(
              dir.resolve("other"),
              "--stopAtEnd",
              "--kafkaSettings={\"session.timeout.ms\":\"1\"}");

      assertThatThrownBy(() -> Reset.run(other)).hasMessageContaining("Stop every instance first");
      assertThatThrownBy(app.runningSum(other)::run)
          .hasMessageContaining("Stop every instance first");

      assertThat(app.ownTopics()).isEqualTo(topics);
      assertThat(live.getState()).isEqualTo(State.RUNNING);
    } finally {
      live.cancel();
    }

    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      cluster.delete(
          app.ownTopics().stream().filter(topic -> topic.endsWith("-changelog")).toList());
    }

    assertThatThrownBy(app.runningSum(app.options(dir))::run)
        .hasMessageContaining("a reset that did not finish");
    leaveADeadMember();
    Reset.run(app.options(dir));
    assertThat(app.ownTopics()).isEmpty();
  }

  private void leaveADeadMember() {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            app.servers(),
            "group.id",
            app.id(),
            "session.timeout.ms",
            6000,
            "enable.auto.commit",
            false);
    KafkaConsumer<String, String> member =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    member.subscribe(List.of(app.input()));
    App.await(
        "it to join",
        () -> member.poll(Duration.ofMillis(50)).isEmpty() && !member.assignment().isEmpty());
    member.close(
        CloseOptions.groupMembershipOperation(
            CloseOptions.GroupMembershipOperation.REMAIN_IN_GROUP));
    assertThat(app.members()).isEqualTo(1);
  }
}
