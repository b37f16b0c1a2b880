package dev.millrace.internal.sql.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.sql.TextTopics;
import dev.millrace.testing.Broker;
import dev.millrace.testing.BrokerExtension;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import org.apache.beam.sdk.PipelineResult;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Runs the files of {@code examples/sql}, with topics of each test's own. */
@Tag("long")
@ExtendWith(BrokerExtension.class)
class FlightsExampleTest {
  private static final Path EXAMPLES = Path.of("../examples").toAbsolutePath().normalize();

  @TempDir Path directory;
  private final List<Process> started = new ArrayList<>();
  private Broker broker;
  private TextTopics topics;
  private String id;

  private void load(Broker broker, String id) throws IOException {
    this.broker = broker;
    this.id = id;
    topics = new TextTopics(broker);
    broker.createTopic(id + "-flights", 3);
    broker.createTopic(id + "-report", 2);
    run("load");
  }

  @Test
  void theReportHasTheFiguresOfTheFlightsExample(Broker broker) throws IOException {
    load(broker, "plain");

    run("report");

    assertIsTheReport(topics.read("plain-report"));
  }

  @Test
  @Timeout(600)
  void theReportIsExactThroughKills(Broker broker) throws Exception {
    load(broker, "killed");
    // The example's load writes to one partition, so the flights are dealt out again.
    List<String> flights = topics.read("killed-flights");
    id = "dealt";
    broker.createTopic("dealt-flights", 3);
    broker.createTopic("dealt-report", 2);
    topics.write("dealt-flights", flights);

    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()))) {
      killWhen(
          () ->
              !admin
                  .listConsumerGroupOffsets("dealt-report")
                  .partitionsToOffsetAndMetadata()
                  .get()
                  .isEmpty());
    }
    killWhen(() -> !topics.read("dealt-report", "read_uncommitted").isEmpty());
    assertThat(start("report").waitFor()).as(log("report")).isZero();

    assertThat(start("show").waitFor()).as(log("show")).isZero();
    assertIsTheReport(Files.readAllLines(directory.resolve("show.out")));
  }

  private void killWhen(Callable<Boolean> condition) throws Exception {
    Process process = start("report");
    try {
      while (!condition.call()) {
        assertThat(process.waitFor(20, TimeUnit.MILLISECONDS)).as(log("report")).isFalse();
      }
      assertThat(process.isAlive()).as("The kill hits a running application").isTrue();
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  @AfterEach
  void endWhatIsLeft() {
    started.forEach(Process::destroyForcibly);
  }

  private Process start(String name) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(ProcessHandle.current().info().command().orElseThrow());
    command.addAll(
        List.of("-XX:TieredStopAtLevel=1", "-cp", System.getProperty("java.class.path")));
    command.add(SqlCommand.class.getName());
    command.add(Files.writeString(directory.resolve(name + ".sql"), text(name)).toString());
    command.addAll(options(name));
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(directory.resolve(name + ".out").toFile())
            .redirectError(directory.resolve(name + ".err").toFile())
            .start();
    started.add(process);
    return process;
  }

  private String log(String name) throws IOException {
    return Files.readString(directory.resolve(name + ".err")).replace("%", "%%");
  }

  private void run(String name) throws IOException {
    assertThat(Script.pipeline(name, text(name), options(name)).run().waitUntilFinish())
        .isEqualTo(PipelineResult.State.DONE);
  }

  private String text(String name) throws IOException {
    return Files.readString(EXAMPLES.resolve("sql/" + name + ".sql"))
        .replace("LOCATION '/", "LOCATION '/" + id + "-")
        .replace("LOCATION 'examples", "LOCATION '" + EXAMPLES);
  }

  private List<String> options(String name) {
    return List.of(
        "--applicationId=" + id + "-" + name,
        "--bootstrapServers=" + broker.bootstrapServers(),
        "--stateDir=" + directory.resolve("state"),
        "--shufflePartitions=2",
        "--stopAtEnd");
  }

  private static void assertIsTheReport(List<String> lines) throws IOException {
    List<String> expected =
        Files.readAllLines(EXAMPLES.resolve("data/flights/expected-report.csv"));
    assertThat(lines.stream().map(String::strip).sorted())
        .isEqualTo(expected.subList(1, expected.size()));
  }
}
