package dev.millrace.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.testing.Broker;
import dev.millrace.testing.BrokerExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.beam.sdk.PipelineResult;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(BrokerExtension.class)
class CommandTest {
  @TempDir Path dir;

  @Test
  void listsDescribesDrainsAndResetsAnApplication(Broker broker) throws Exception {
    CountingApp app = CountingApp.create(broker);
    app.send("a", "b", "a");
    PipelineResult running = app.start(dir);
    try {
      app.awaitRead(3);
      Path file =
          Files.writeString(dir.resolve("kafka.properties"), "bootstrap.servers=" + app.servers());
      assertThat(CommandRun.of(List.of("list", "--kafkaPropertiesFile=" + file)).exits(0).out())
          .containsPattern(app.id() + " +RUNNING +1 +" + app.input());

      JsonNode described = CommandRun.of(app.args("describe", "--json")).exits(0).json();
      assertThat(described.at("/stages/0/reads/0").asText()).isEqualTo(app.input());
      assertThat(described.at("/stages/0/lag").asLong(-1)).isZero();
      assertThat(described.at("/stages/0/stateBytes").asLong()).isPositive();
      assertThat(described.at("/stages/1/tasks").asInt()).isEqualTo(3);
      assertThat(described.at("/stages/1/heldBy")).isNotEmpty();
      assertThat(described.get("steps").findValuesAsText("kind")).contains("READ", "COMBINE");

      CommandRun drain = CommandRun.answering("y", app.args("drain")).exits(0);
      assertThat(drain.err()).contains("stops reading topic " + app.input(), "Go ahead?");
      assertThat(drain.out()).contains("is DRAINED");
      assertThat(app.awaitOutput(2)).containsExactlyInAnyOrder("a=2", "b=1");
      running.waitUntilFinish();
    } finally {
      running.cancel();
    }

    List<String> topics = app.ownTopics();
    assertThat(CommandRun.of(app.args("reset")).exits(3).err()).contains(topics).contains("--yes");
    assertThat(app.ownTopics()).isEqualTo(topics);
    CommandRun reset = CommandRun.of(app.args("reset", "--yes", "--json", "--stateDir=" + dir));
    assertThat(reset.exits(0).json().get("deleted").asBoolean()).isTrue();
    assertThat(app.ownTopics()).isEmpty();
    assertThat(dir.resolve(app.id())).doesNotExist();
  }

  @Test
  @Tag("long")
  void changesNothingUnlessToldToAndSaysWhatIsLeftUndone(Broker broker) throws Exception {
    CountingApp app = CountingApp.create(broker);
    JsonNode unknown = CommandRun.of(app.args("describe", "--json")).exits(1).json();
    assertThat(unknown.get("error").asText()).contains("There is no application");

    app.send("a");
    PipelineResult running = app.start(dir);
    try {
      app.awaitRead(1);
      CommandRun.answering("no", app.args("drain")).exits(3);
      assertThat(CommandRun.of(app.args("drain", "--dryRun", "--yes")).exits(0).out())
          .contains("is RUNNING");
      assertThat(CommandRun.of(app.args("reset", "--yes")).exits(1).err())
          .contains("Making sure that no instance runs", "Stop every instance first");
    } finally {
      running.cancel();
    }

    JsonNode purged = CommandRun.of(app.args("purge", "--yes", "--json")).exits(0).json();
    assertThat(purged.get("records").fieldNames())
        .toIterable()
        .singleElement()
        .asString()
        .endsWith("-shuffle");
    assertThat(CommandRun.of(app.args("purge")).exits(0).out()).contains("Nothing was deleted");

    app.send("a", "b");
    assertThat(CommandRun.of(app.args("describe")).exits(0).out())
        .contains(
            "is STOPPED", "2 record(s)", "of topic '" + app.input() + "' holds the watermark");
    assertThat(CommandRun.of(app.args("drain", "--yes")).exits(4).err())
        .contains("no instance runs");
    assertThat(app.start(dir).waitUntilFinish().name()).isEqualTo("DRAINED");
    assertThat(app.awaitOutput(1)).containsExactly("a=1");
  }

  @Test
  @Tag("long")
  void followsARescaleAndDoesNotDrainDuringARestore(Broker broker) throws Exception {
    CountingApp app = CountingApp.create(broker);
    app.send("a", "b");
    PipelineResult running = app.start(dir);
    try {
      app.awaitRead(2);
      running.cancel();
      running = app.start(dir, "--stepPartitions={\"Count\":2}");
      app.send("a");
      app.awaitRead(3);
      JsonNode described = CommandRun.of(app.args("describe", "--json")).exits(0).json();
      assertThat(described.get("missingTopics")).isEmpty();
      assertThat(described.at("/stages/1/tasks").asInt()).isEqualTo(2);
      assertThat(described.at("/stages/1/stateBytes").asLong()).isPositive();
      CommandRun.of(app.args("drain", "--yes")).exits(0);
      assertThat(app.awaitOutput(2)).containsExactlyInAnyOrder("a=2", "b=1");
      running.waitUntilFinish();
    } finally {
      running.cancel();
    }

    app.claim("a restore");
    assertThat(CommandRun.of(app.args("describe")).exits(0).out())
        .contains("is REWRITING", "a restore, at 0%");
    assertThat(CommandRun.of(app.args("drain", "--yes")).exits(1).err())
        .contains("cannot be drained during a restore");
    CommandRun.of(app.args("reset", "--yes", "--stateDir=" + dir)).exits(0);
    assertThat(app.ownTopics()).isEmpty();
  }

  @Test
  void explainsAWrongCommandLine() throws Exception {
    assertThat(CommandRun.of(List.of("drain", "--help")).exits(0).out())
        .contains("--kafkaPropertiesFile", "--json", "--yes");
    assertThat(CommandRun.of(List.of()).exits(2).err()).contains("describe", "reset");
    assertThat(CommandRun.of(List.of("describe", "--applicationId=a")).exits(2).err())
        .contains("--bootstrapServers");
  }
}
