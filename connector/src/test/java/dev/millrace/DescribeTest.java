package dev.millrace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.ToString;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DescribeTest {
  private static final String SERVERS = "unused:9092";

  private static PCollection<String> pages(String... flags) {
    PipelineOptions options = PipelineOptionsFactory.fromArgs(flags).create();
    options.setRunner(MillraceRunner.class);
    return Pipeline.create(options)
        .apply(
            "Read",
            KafkaIO.<String, String>read()
                .withBootstrapServers(SERVERS)
                .withTopic("visits")
                .withKeyDeserializer(StringDeserializer.class)
                .withValueDeserializer(StringDeserializer.class)
                .withoutMetadata())
        .apply("Pages", Values.create());
  }

  private static Pipeline counting(String... flags) {
    PCollection<String> lines =
        pages(flags)
            .apply("Minutes", Window.into(FixedWindows.of(Duration.standardMinutes(1))))
            .apply("Count", Count.perElement())
            .apply("Format", ToString.kvs("="));
    lines.apply(
        "Write",
        KafkaIO.<Void, String>write()
            .withBootstrapServers(SERVERS)
            .withTopic("counts")
            .withValueSerializer(StringSerializer.class)
            .values());
    return lines.getPipeline();
  }

  @Test
  void namesTheStagesTopicsAndStores() {
    String text = Describe.text(counting("--applicationId=site", "--shufflePartitions=6"));

    assertThat(text)
        .containsSubsequence(
            "(read)",
            "reads      visits",
            "Pages",
            "sends to   'Count",
            "(combine)",
            "tasks      6",
            "reads      site-count-",
            "-shuffle",
            "writes     counts",
            "store      count-",
            "changelog  site-count-",
            "control    site-millrace-control")
        .doesNotContain("millrace-views");
  }

  @Test
  void givesTheSettingsOfEachTopicAndTheRights() {
    String settings = "--kafkaSettings={\"replication.factor\":\"3\"}";

    assertThat(Describe.text(counting("--applicationId=site", settings)))
        .containsSubsequence(
            "Topic site-millrace-control",
            "replicas   3",
            "needs      cleanup.policy=compact",
            "-shuffle\n  partitions one for each task of its stage",
            "retention.ms=-1",
            "READ on topic visits",
            "WRITE on topic counts",
            "WRITE on transactional ids prefixed site-",
            "Optional ACLs",
            "DELETE on topic site-count-");
    assertThat(Describe.text(counting("--kafkaPropertiesFile=no-such-file")))
        .contains("(combine)", "the ACLs, cannot be shown");
    assertThatThrownBy(() -> Describe.setupJson(counting("--applicationId=site"), Map.of()))
        .hasMessageContaining("Give those of [visits]");
  }

  @Test
  void followsTheCountOfASingleStep() {
    String[] flags = {"--applicationId=site", "--stepPartitions={\"Count\":9}"};

    assertThat(Describe.text(counting(flags))).contains("tasks      9");
    assertThat(Describe.setupScript(counting(flags), Map.of("visits", 2)))
        .contains("-shuffle --partitions 9", "-changelog --partitions 2");
  }

  @Test
  void theScriptPassesNamesAsTheyAre(@TempDir Path dir) throws Exception {
    String group = "it's $(echo run)\necho run";
    Pipeline pipeline = counting("--applicationId=site");
    pipeline.apply(
        "Other",
        KafkaIO.readBytes()
            .withBootstrapServers(SERVERS)
            .withTopic("other")
            .withConsumerConfigUpdates(Map.of("group.id", group, "enable.auto.commit", true)));
    Path script = dir.resolve("setup.sh");
    Files.writeString(script, Describe.setupScript(pipeline, Map.of("visits", 7, "other", 1)));

    ProcessBuilder shell = new ProcessBuilder("sh", script.toString(), "--bootstrap-server", "b");
    shell
        .environment()
        .putAll(Map.of("PRINCIPAL", "User:a", "KAFKA_TOPICS", "echo", "KAFKA_ACLS", "echo"));
    Process process = shell.redirectErrorStream(true).start();
    String calls = new String(process.getInputStream().readAllBytes(), UTF_8);

    assertThat(process.waitFor()).isZero();
    assertThat(calls)
        .contains(
            "--bootstrap-server b --create --if-not-exists --topic site-millrace-control",
            "-shuffle --partitions 7 --config cleanup.policy=delete",
            "--allow-principal User:a --bootstrap-server b --operation DESCRIBE --group " + group)
        .doesNotContain("DELETE", "\nrun");
  }

  @Test
  void drawsTopicsAndStages() {
    assertThat(Describe.mermaid(counting()))
        .startsWith("flowchart TD\n")
        .endsWith(
            """
              t0(["visits"]) --> s0
              s0 --> s1
              s1 --> t1(["counts"])
            """);
  }

  @Test
  void showsSideInputsAndKeepsNamesText() {
    PCollection<String> pages = pages();
    PCollectionView<Iterable<String>> view =
        pages.getPipeline().apply(Create.of("a")).apply("<b>\"]\n`#", View.asIterable());
    pages.apply(ParDo.of(new Ignore()).withSideInputs(view));

    assertThat(Describe.mermaid(pages.getPipeline()))
        .contains("[\"#60;b#62;#34;#93;#10;#96;#35;", " -.-> ");
    assertThat(Describe.text(pages.getPipeline())).contains("views      APP-millrace-views");
  }

  private static final class Ignore extends DoFn<String, String> {
    @ProcessElement
    public void ignore() {}
  }
}
