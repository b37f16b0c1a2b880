package dev.millrace.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Describe;
import dev.millrace.testing.Broker;
import dev.millrace.testing.BrokerExtension;
import dev.millrace.testing.MillraceTestDriver;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.extensions.sql.SqlTransform;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.managed.Managed;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.runners.TransformHierarchy;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

class SqlTransformTest {
  private static final String VISITS =
      """
      CREATE EXTERNAL TABLE visits (name VARCHAR, seen TIMESTAMP) TYPE kafka
      LOCATION 'unused.invalid:9092/visits'
      TBLPROPERTIES '{"format": "json", "watermark.type": "CreateTime"}'
      """;

  private static Pipeline pipeline(String... more) {
    String[] args =
        Stream.concat(Stream.of("--runner=MillraceRunner"), Stream.of(more)).toArray(String[]::new);
    return Pipeline.create(PipelineOptionsFactory.fromArgs(args).create());
  }

  private static Pipeline counting() {
    Pipeline pipeline = pipeline();
    pipeline.apply(
        "Counts",
        SqlTransform.query(
                "INSERT INTO counts SELECT name, COUNT(*) FROM visits"
                    + " GROUP BY name, TUMBLE(seen, INTERVAL '1' MINUTE)")
            .withDdlString(VISITS)
            .withDdlString(
                "CREATE EXTERNAL TABLE counts (name VARCHAR, n BIGINT) TYPE kafka"
                    + " LOCATION 'unused.invalid:9092/counts'"));
    return pipeline;
  }

  @Test
  void kafkaTablesRunOnTheTestDriverAndLeaveTombstonesOut() {
    try (MillraceTestDriver driver = MillraceTestDriver.start(counting())) {
      var visits =
          driver.createInputTopic("visits", new StringSerializer(), new StringSerializer());
      visits.pipeInput("a", "{\"name\":\"ann\",\"seen\":\"1970-01-01T00:00:01Z\"}");
      visits.pipeInput("a", (String) null);
      visits.pipeInput(null, "{\"name\":\"ann\",\"seen\":\"1970-01-01T00:00:02Z\"}");
      visits.pipeInput(null, "{\"name\":null,\"seen\":\"1970-01-01T00:00:02Z\"}");
      driver.advanceWatermark(Instant.ofEpochSecond(60));

      assertThat(
              driver
                  .createOutputTopic("counts", new StringDeserializer(), new StringDeserializer())
                  .readValuesToList())
          .map(String::strip)
          .containsExactlyInAnyOrder("ann,2", "\"\",1");
    }
  }

  @Test
  void aWrittenTableKeepsEverySettingButTheConsumersOwn() {
    Pipeline pipeline = pipeline();
    pipeline.apply(
        SqlTransform.query("INSERT INTO names SELECT name FROM visits")
            .withDdlString(VISITS)
            .withDdlString(
                """
                CREATE EXTERNAL TABLE names (name VARCHAR) TYPE kafka
                LOCATION 'unused.invalid:9092/names'
                TBLPROPERTIES '{"properties.config.providers.vault.class": "com.example.Vault",
                  "properties.login.tenant": "shop", "properties.client.id": "names",
                  "properties.auto.offset.reset": "earliest",
                  "properties.interceptor.classes": "com.example.OfReads"}'
                """));
    Map<String, Object> producer = new HashMap<>();
    pipeline.traverseTopologically(
        new Pipeline.PipelineVisitor.Defaults() {
          @Override
          public CompositeBehavior enterCompositeTransform(TransformHierarchy.Node node) {
            if (node.getTransform() instanceof KafkaIO.WriteRecords<?, ?> write) {
              producer.putAll(write.getProducerConfig());
            }
            return CompositeBehavior.ENTER_TRANSFORM;
          }
        });

    assertThat(producer)
        .containsKeys("config.providers.vault.class", "login.tenant", "client.id")
        .doesNotContainKeys("auto.offset.reset", "interceptor.classes");
  }

  @Test
  void theNamesOfStepsDoNotDependOnWhatWasPlannedBefore() {
    assertThat(Describe.text(counting()))
        .contains("Counts/BeamAggregationRel_1/")
        .isEqualTo(Describe.text(counting()));
  }

  @Test
  void noJarOfGoogleCloudOrOfAnotherRunnerIsOnTheClassPath() {
    assertThat(
            getClass()
                .getClassLoader()
                .getResource("org/apache/beam/runners/direct/DirectRunner.class"))
        .isNull();
    assertThat(getClass().getClassLoader().getResource("com/google/auth/Credentials.class"))
        .isNull();
    assertThat(getClass().getClassLoader().getResource("com/google/api/client/json/Json.class"))
        .isNull();
  }

  @Test
  @ExtendWith(BrokerExtension.class)
  void managedReadAndWriteAreNative(Broker broker, @TempDir Path state) {
    broker.createTopic("managed-in", 3);
    broker.createTopic("managed-out", 2);
    TextTopics topics = new TextTopics(broker);
    topics.write("managed-in", List.of("{\"n\":1}", "{\"n\":2}", "{\"n\":3}"));
    String servers = broker.bootstrapServers();
    Pipeline pipeline = pipeline("--applicationId=managed", "--stopAtEnd", "--stateDir=" + state);
    Map<String, Object> read =
        Map.of(
            "bootstrap_servers", servers,
            "topic", "managed-in",
            "format", "JSON",
            "auto_offset_reset_config", "earliest",
            "schema", "{\"type\":\"object\",\"properties\":{\"n\":{\"type\":\"integer\"}}}");
    Map<String, Object> write =
        Map.of("bootstrap_servers", servers, "topic", "managed-out", "format", "JSON");
    pipeline
        .apply(Managed.read(Managed.KAFKA).withConfig(read))
        .getSinglePCollection()
        .apply(SqlTransform.query("SELECT n * 10 AS tens FROM PCOLLECTION WHERE n > 1"))
        .apply(Managed.write(Managed.KAFKA).withConfig(write));

    assertThat(pipeline.run().waitUntilFinish()).isEqualTo(PipelineResult.State.DONE);

    assertThat(topics.read("managed-out"))
        .containsExactlyInAnyOrder("{\"tens\":20}", "{\"tens\":30}");
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
      assertThat(
              admin
                  .listConsumerGroupOffsets("managed")
                  .partitionsToOffsetAndMetadata()
                  .toCompletionStage()
                  .toCompletableFuture()
                  .join())
          .as("Only a native read commits to the application's group")
          .containsKey(new TopicPartition("managed-in", 0));
      assertThat(
              admin
                  .describeProducers(
                      List.of(
                          new TopicPartition("managed-out", 0),
                          new TopicPartition("managed-out", 1)))
                  .all()
                  .toCompletionStage()
                  .toCompletableFuture()
                  .join()
                  .values()
                  .stream()
                  .flatMap(partition -> partition.activeProducers().stream()))
          .as("Only a transaction's marker gives a producer a coordinator")
          .isNotEmpty()
          .allMatch(producer -> producer.coordinatorEpoch().isPresent());
    }
  }
}
