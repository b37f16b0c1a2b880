package dev.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.Broker;
import dev.millrace.testing.EmbeddedBroker;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The examples as a user runs them, on a broker that they share. */
@Tag("long")
@Timeout(300)
class MainTest {
  @AutoClose private static final Broker BROKER = EmbeddedBroker.start();

  @Test
  void flightsWritesTheExpectedReport(@TempDir Path directory) {
    Path report = directory.resolve("r.csv");

    assertThat(run("flights", "--report=" + report)).containsPattern("All +20,000");

    assertThat(report).hasSameBinaryContentAs(Path.of("data", "flights", "expected-report.csv"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sessions | out  ann: 09:00 to 09:55, 4 click(s), LATE
          enrich   | out  bob: cake for no known price
          timeouts | out  order-3: cancel it
          """)
  void aDemoRunsToItsLastResultAndLeavesNoTopic(String example, String last) throws Exception {
    assertThat(run(example).strip()).endsWith(last);

    try (Admin admin = Admin.create(Map.of("bootstrap.servers", BROKER.bootstrapServers()))) {
      // A deletion reaches the broker's listing a moment after it is confirmed.
      while (admin.listTopics().names().get().stream()
          .anyMatch(t -> t.startsWith("millrace-" + example))) {
        Thread.sleep(100);
      }
    }
  }

  @Test
  void theBrokerNamesAPortThatIsTaken() {
    String port = BROKER.bootstrapServers().replaceAll(".*:", "");
    StringWriter err = new StringWriter();

    int status =
        Main.commandLine().setErr(new PrintWriter(err, true)).execute("broker", "--port=" + port);

    assertThat(status).isOne();
    assertThat(err.toString()).contains("Port " + port + " is not free");
  }

  private static String run(String... arguments) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    int status =
        Main.commandLine()
            .setOut(new PrintWriter(out, true))
            .setErr(new PrintWriter(err, true))
            .execute(
                Stream.concat(
                        Stream.of(arguments),
                        Stream.of("--bootstrapServers=" + BROKER.bootstrapServers()))
                    .toArray(String[]::new));
    assertThat(status).as(err.toString()).isZero();
    assertThat(err.toString()).doesNotContain("Could not clean up");
    return out.toString();
  }
}
