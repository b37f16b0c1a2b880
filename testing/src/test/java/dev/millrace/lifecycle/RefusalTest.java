package dev.millrace.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceOptions;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.support.Topics;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.transforms.Create;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalTest {
  @TempDir Path dir;
  private final App app = App.create(2);

  @Test
  void helpListsTheOptions() {
    ByteArrayOutputStream help = new ByteArrayOutputStream();

    PipelineOptionsFactory.printHelp(new PrintStream(help, true, UTF_8), MillraceOptions.class);

    assertThat(PipelineOptionsFactory.getRegisteredOptions()).contains(MillraceOptions.class);
    assertThat(help.toString(UTF_8)).contains("--applicationId=", "--transactionTimeoutSeconds=");
  }

  @Test
  void needsAnApplicationIdAndACluster() {
    MillraceOptions noId = app.options(dir);
    noId.setApplicationId(null);
    MillraceOptions noCluster = app.options(dir);
    noCluster.setBootstrapServers(null);
    Pipeline withoutKafka = Pipeline.create(noCluster);
    withoutKafka.apply(Create.of(1));

    assertRefused(app.runningSum(noId), "--applicationId");
    assertRefused(withoutKafka, "--bootstrapServers");
  }

  @ParameterizedTest
  @ValueSource(strings = {"two words", "../up", "..", "naïve"})
  void refusesAnIdThatCannotNameATopic(String id) {
    MillraceOptions options = app.options(dir);
    options.setApplicationId(id);

    assertRefused(app.runningSum(options), "--applicationId='" + id + "'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--shufflePartitions=0|--shufflePartitions must be at least 1",
        "--transactionTimeoutSeconds=-1|--transactionTimeoutSeconds must be at least 1",
        "--kafkaSettings={\"poll.ms\":\"soon\"}|poll.ms",
        "--kafkaSettings={\"processing.guarantee\":\"at_least_once\"}|processing.guarantee"
      })
  void refusesAWrongOption(String option, String message) {
    assertRefused(app.runningSum(app.options(dir, option)), message);
  }

  @Test
  void aSecondInstanceNeedsItsOwnStateDirectory() throws IOException {
    PipelineResult first = app.runningSum(app.options(dir)).run();
    try {
      assertThatThrownBy(() -> app.runningSum(app.options(dir)).run())
          .hasMessageContaining("its own --stateDir");
    } finally {
      first.cancel();
    }
  }

  @Test
  void namesAMissingInputTopicAndDoesNotCreateIt() {
    App missing = new App(app.servers(), app.id(), app.id() + "-typo", app.output());

    assertRefused(
        missing.runningSum(missing.options(dir)),
        "'" + missing.input() + "', which does not exist");
  }

  @Test
  void namesATestStream() {
    Pipeline pipeline = Pipeline.create(app.options(dir));
    pipeline.apply(
        "Script", TestStream.create(VarIntCoder.of()).addElements(1).advanceWatermarkToInfinity());

    assertRefused(pipeline, "'Script' is a TestStream");
  }

  @Test
  void explainsABrokerThatCreatesNoTopicAndCannotRunTransactions() {
    try (EmbeddedBroker broker =
        EmbeddedBroker.start(
            Map.of(
                "auto.create.topics.enable", "false",
                "transaction.state.log.replication.factor", "3"))) {
      App strict = App.create(new Topics(broker.bootstrapServers()), 1);
      App noOutput = new App(strict.servers(), strict.id(), strict.input(), "absent");

      assertThatThrownBy(noOutput.runningSum(noOutput.options(dir))::run)
          .hasMessageContaining("writes topic 'absent', which does not exist");
      assertThatThrownBy(strict.runningSum(strict.options(dir))::run)
          .hasMessageContaining("transaction.state.log.replication.factor=3");
      assertThat(strict.ownTopics()).isEmpty();
    }
  }

  private void assertRefused(Pipeline pipeline, String message) {
    assertThatThrownBy(pipeline::run).hasMessageContaining(message);
    assertThat(app.ownTopics()).isEmpty();
    assertThat(dir).isEmptyDirectory();
  }
}
