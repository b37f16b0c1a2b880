package dev.millrace.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.apicurio.registry.serde.SerdeConfig;
import io.apicurio.registry.serde.avro.AvroKafkaDeserializer;
import io.apicurio.registry.serde.avro.AvroKafkaSerializer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.generic.GenericRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the contract on Apicurio's server, which Maven assembles from its jars. */
@Tag("long")
class ApicurioServerTest extends RegistryContract {
  private static final Path PROJECT = Path.of("src", "test", "apicurio");
  private static final Path JAR = PROJECT.resolve("target/apicurio-server-0-runner.jar");
  private static final Path LOG = Path.of("target", "apicurio.log");
  private static final Pattern LISTENING =
      Pattern.compile("Listening on: (http://127\\.0\\.0\\.1:\\d+)");

  private static Process server;
  private static String address;

  @BeforeAll
  static void start() throws Exception {
    if (!Files.exists(JAR)) {
      Process build =
          launch("mvn", "--batch-mode", "--file=" + PROJECT.resolve("pom.xml"), "package");
      try {
        assertThat(build.onExit().get(10, TimeUnit.MINUTES).exitValue()).as("see " + LOG).isZero();
      } finally {
        build.destroyForcibly();
      }
    }
    server =
        launch(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Dquarkus.http.port=0",
            "-jar",
            JAR.toString());
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(3);
    Matcher listening;
    while (!(listening = LISTENING.matcher(Files.readString(LOG))).find()) {
      assertThat(server.isAlive() && System.nanoTime() - deadline < 0).as("see " + LOG).isTrue();
      Thread.sleep(200);
    }
    address = listening.group(1);
  }

  private static Process launch(String... command) throws IOException {
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(LOG.toFile())
        .start();
  }

  @AfterAll
  static void stop() {
    if (server != null) {
      server.destroyForcibly().onExit().join();
    }
  }

  @Override
  String url() {
    return address + "/apis/ccompat/v6";
  }

  @Override
  void requireBackwardCompatibility() throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(url() + "/config/" + subject))
            .header("Content-Type", "application/json")
            .PUT(HttpRequest.BodyPublishers.ofString("{\"compatibility\":\"BACKWARD\"}"))
            .build();
    assertThat(
            HttpClient.newHttpClient()
                .send(request, HttpResponse.BodyHandlers.discarding())
                .statusCode())
        .isEqualTo(200);
  }

  @Test
  void apicuriosOwnSerializersAndOursUnderstandEachOther() {
    Map<String, Object> settings = ApicurioSerdes.settings();
    settings.put(SerdeConfig.REGISTRY_URL, address + "/apis/registry/v2");
    settings.put(SerdeConfig.AUTO_REGISTER_ARTIFACT, true);
    GenericRecord theirs = Orders.of(Orders.V1, "ann", 5);
    GenericRecord ours = Orders.of(Orders.V2, "bob", 7L);
    try (AvroKafkaSerializer<GenericRecord> writer = new AvroKafkaSerializer<>();
        AvroKafkaDeserializer<GenericRecord> reader = new AvroKafkaDeserializer<>()) {
      writer.configure(settings, false);
      reader.configure(settings, false);
      byte[] written = writer.serialize(topic, theirs);

      assertThat(registry().generic(subject).deserialize(topic, written)).isEqualTo(theirs);
      assertThat(reader.deserialize(topic, write(ours))).isEqualTo(ours);
    }
  }
}
