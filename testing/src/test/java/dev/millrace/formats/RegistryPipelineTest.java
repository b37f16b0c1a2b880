package dev.millrace.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.kafka.generated.Payment;
import dev.millrace.registry.EmbeddedRegistry;
import dev.millrace.registry.RegistryDeserializer;
import dev.millrace.registry.SchemaRegistry;
import dev.millrace.testing.MillraceTestDriver;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.UUID;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.errorhandling.BadRecord;
import org.apache.beam.sdk.transforms.errorhandling.ErrorHandler;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PDone;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TestInputTopic;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RegistryPipelineTest {
  private static final Payment PAYMENT =
      new Payment(
          new UUID(1, 2),
          Instant.ofEpochSecond(3),
          new BigDecimal("4.50"),
          LocalDate.of(2020, 5, 6));

  private final EmbeddedRegistry server = EmbeddedRegistry.start();
  private final Pipeline pipeline =
      Pipeline.create(
          PipelineOptionsFactory.fromArgs(
                  "--runner=TestMillraceRunner",
                  "--kafkaSettings={\"schema.registry.url\":\"" + server.url() + "\"}")
              .create());
  private final SchemaRegistry registry = SchemaRegistry.of(pipeline.getOptions());

  @AfterEach
  void stop() {
    server.close();
  }

  @Test
  void generatedValuesAndTombstonesPassAndBadRecordsGoToTheHandler() throws Exception {
    copy(registry.specific(Payment.class));
    byte[] good = registry.serializer().serialize("in", PAYMENT);
    byte[] unknownId = good.clone();
    unknownId[4] = 99;

    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      TestInputTopic<String, byte[]> in =
          driver.createInputTopic("in", new StringSerializer(), new ByteArraySerializer());
      in.pipeInput("a", good);
      in.pipeInput("b", unknownId);
      in.pipeInput("c", "plain text".getBytes(UTF_8));
      in.pipeInput("d", (byte[]) null);

      assertThat(
              driver
                  .createOutputTopic(
                      "out", new StringDeserializer(), registry.specific(Payment.class))
                  .readValuesToList())
          .containsExactly(PAYMENT, null);
      assertThat(
              driver
                  .createOutputTopic("bad", new StringDeserializer(), new StringDeserializer())
                  .readValuesToList())
          .satisfiesExactly(
              text -> assertThat(text).contains("id 99"),
              text -> assertThat(text).contains("magic byte"));
    }
  }

  @Test
  void genericRecordsTakeTheirCoderFromTheSubject() throws Exception {
    byte[] bytes = registry.serializer().serialize("in", PAYMENT);
    copy(registry.generic("in-value"));

    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      driver
          .createInputTopic("in", new StringSerializer(), new ByteArraySerializer())
          .pipeInput("a", bytes);

      assertThat(
              driver
                  .createOutputTopic("out", new StringDeserializer(), new ByteArrayDeserializer())
                  .readValue())
          .isEqualTo(bytes);
    }
  }

  private <T> void copy(RegistryDeserializer<T> values) throws Exception {
    try (ErrorHandler<BadRecord, PDone> handler =
        pipeline.registerBadRecordErrorHandler(new Report())) {
      pipeline
          .apply(
              KafkaIO.<String, T>read()
                  .withBootstrapServers("unused:9092")
                  .withTopic("in")
                  .withKeyDeserializer(StringDeserializer.class)
                  .withValueDeserializer(values)
                  .withBadRecordErrorHandler(handler)
                  .withoutMetadata())
          .apply(Redistribute.byKey())
          .apply("Out", registry.writeValues(RegistryPipelineTest.<T>write("out")));
    }
  }

  private static <T> KafkaIO.Write<String, T> write(String topic) {
    return KafkaIO.<String, T>write()
        .withBootstrapServers("unused:9092")
        .withTopic(topic)
        .withKeySerializer(StringSerializer.class);
  }

  private static final class Report extends PTransform<PCollection<BadRecord>, PDone> {
    @Override
    public PDone expand(PCollection<BadRecord> records) {
      return records
          .apply(
              MapElements.into(TypeDescriptors.strings())
                  .via(bad -> bad.getFailure().getException()))
          .apply(
              RegistryPipelineTest.<String>write("bad")
                  .withValueSerializer(StringSerializer.class)
                  .values());
    }
  }
}
