package dev.millrace.internal.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.MillraceResult;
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
class SnapshotCommandsTest {
  @TempDir Path dir;

  @Test
  void takesASnapshotRestoresItAndReplaysInput(Broker broker) throws Exception {
    CountingApp app = CountingApp.create(broker);
    String directory = "--directory=" + dir.resolve("monday");
    app.send("a", "a");
    PipelineResult running = app.start(dir);
    JsonNode taken;
    try {
      app.awaitRead(2);
      taken = CommandRun.of(app.args("snapshot", directory, "--json")).exits(0).json();
      app.send("b");
      app.awaitRead(3);
    } finally {
      running.cancel();
    }
    assertThat(taken.get("bytes").asLong()).isEqualTo(Files.size(dir.resolve("monday/records")));

    assertThat(CommandRun.answering("y", app.args("restore", directory)).exits(0).err())
        .contains("has stored now is deleted", "are read again", "is written again", "Go ahead?");
    app.awaitRead(2);

    CommandRun replay =
        CommandRun.of(
                app.args("replay", "--from=1970-01-01T00:00Z", "--keepState", "--yes", "--json"))
            .exits(0);
    assertThat(replay.json().get("offsets").findValuesAsText("offset")).containsExactly("0", "0");

    MillraceResult again = (MillraceResult) app.start(dir);
    try {
      app.awaitRead(3);
      again.drain();
      assertThat(app.awaitOutput(2)).containsExactlyInAnyOrder("a=4", "b=1");
    } finally {
      again.cancel();
    }
  }

  @Tag("long")
  @Test
  void changesNothingWithoutAYesOrWithBadInput(Broker broker) throws Exception {
    CountingApp app = CountingApp.create(broker);
    String directory = "--directory=" + dir.resolve("monday");
    assertThat(CommandRun.of(app.args("snapshot", directory)).exits(1).err())
        .contains("has never run");
    app.send("a");
    PipelineResult running = app.start(dir);
    try {
      app.awaitRead(1);
      CommandRun.of(app.args("snapshot", directory)).exits(0);
      assertThat(CommandRun.of(app.args("restore", directory, "--yes")).exits(1).err())
          .contains("Stop every instance");
    } finally {
      running.cancel();
    }
    List<String> topics = app.ownTopics();

    assertThat(CommandRun.of(app.args("snapshot", directory)).exits(1).err())
        .contains("already holds a snapshot");
    assertThat(CommandRun.of(app.args("snapshot", "--directory=nowhere://x/y")).exits(1).err())
        .contains("nowhere");
    CommandRun.of(app.args("restore", directory)).exits(3);
    CommandRun.answering("n", app.args("replay", "--from=1970-01-01T00:00Z", "--dropState"))
        .exits(3);
    assertThat(
            CommandRun.of(app.args("restore", directory, "--dryRun", "--json"))
                .exits(0)
                .json()
                .get("done")
                .asBoolean())
        .isFalse();
    assertThat(CommandRun.of(app.args("replay", "--from=yesterday", "--dropState")).exits(2).err())
        .contains("no time with a zone");
    assertThat(CommandRun.of(app.args("replay", "--from=1970-01-01T00:00Z")).exits(2).err())
        .contains("--keepState");
    assertThat(
            CommandRun.of(
                    app.args("replay", "--offset=" + app.input() + ":0=99", "--keepState", "--yes"))
                .exits(1)
                .err())
        .contains("has no offset 99");
    Files.write(dir.resolve("monday/records"), new byte[] {1});
    assertThat(CommandRun.of(app.args("restore", directory, "--yes")).exits(1).err())
        .contains("cut short");

    assertThat(app.ownTopics()).containsExactlyInAnyOrderElementsOf(topics);
    app.awaitRead(1);
  }
}
