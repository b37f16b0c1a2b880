package dev.millrace.formats;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.internal.registry.InMemoryRegistry;
import dev.millrace.kafka.CapturedLog;
import dev.millrace.lifecycle.App;
import dev.millrace.registry.SchemaRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class RegistryOutageTest {
  private static final Schema NOTE =
      SchemaBuilder.record("Note").fields().requiredString("text").endRecord();

  private final InMemoryRegistry schemas = new InMemoryRegistry();
  private final AtomicBoolean down = new AtomicBoolean();
  private final AtomicInteger refused = new AtomicInteger();
  private final App app = App.create(2);
  @TempDir Path directory;

  @Test
  void anOutageIsWaitedOutThroughAStopAndShowsNoSecret() throws Exception {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
    Path settings = directory.resolve("kafka.properties");
    Files.writeString(
        settings,
        "schema.registry.url=http://ann:hunter2@127.0.0.1:" + server.getAddress().getPort());
    List<MillraceResult> started = new ArrayList<>();
    try (CapturedLog log = new CapturedLog()) {
      MillraceOptions options =
          app.options(
              directory, "--kafkaPropertiesFile=" + settings, "--transactionTimeoutSeconds=5");
      SchemaRegistry registry = SchemaRegistry.of(options);
      GenericRecord note = new GenericRecordBuilder(NOTE).set("text", "hello").build();
      app.topics()
          .produce(
              new StringSerializer(),
              registry.serializer(),
              List.<ProducerRecord<String, GenericRecord>>of(
                  new ProducerRecord<>(app.input(), 0, "a", note),
                  new ProducerRecord<>(app.input(), 1, "b", note)));

      down.set(true);
      started.add(App.run(copy(options, registry)));
      // The pauses between these calls add up to more than the transaction's timeout.
      App.await("many attempts", () -> refused.get() > 22);
      assertThat(started.get(0).cancel()).isEqualTo(PipelineResult.State.CANCELLED);
      int before = refused.get();
      started.add(App.run(copy(options, registry)));
      App.await("more attempts", () -> refused.get() > before + 4);
      down.set(false);

      assertThat(
              app.topics()
                  .consume(
                      app.output(),
                      new StringDeserializer(),
                      registry.deserializer(AvroCoder.generic(NOTE)),
                      2,
                      App.PATIENCE))
          .extracting(record -> record.key() + "=" + record.value().get("text"))
          .containsExactlyInAnyOrder("a=hello", "b=hello");
      assertThat(log.text()).contains("Waiting for the schema registry").doesNotContain("hunter2");
      assertThat(app.topics().readAll(app.id() + "-millrace-control"))
          .isNotEmpty()
          .noneMatch(record -> String.valueOf(record.value()).contains("hunter2"));
    } finally {
      started.forEach(MillraceResult::cancel);
      server.stop(0);
    }
  }

  private void answer(HttpExchange exchange) throws IOException {
    if (down.get()) {
      refused.incrementAndGet();
      exchange.sendResponseHeaders(503, -1);
      exchange.close();
    } else {
      schemas.handle(exchange);
    }
  }

  private Pipeline copy(MillraceOptions options, SchemaRegistry registry) {
    Pipeline pipeline = Pipeline.create(options);
    pipeline
        .apply(
            "Read",
            KafkaIO.<String, GenericRecord>read()
                .withBootstrapServers(app.servers())
                .withTopic(app.input())
                .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
                .withKeyDeserializer(StringDeserializer.class)
                .withValueDeserializer(registry.deserializer(AvroCoder.generic(NOTE)))
                .withoutMetadata())
        .apply(
            "Write",
            registry.writeValues(
                KafkaIO.<String, GenericRecord>write()
                    .withBootstrapServers(app.servers())
                    .withTopic(app.output())
                    .withKeySerializer(StringSerializer.class)));
    return pipeline;
  }
}
