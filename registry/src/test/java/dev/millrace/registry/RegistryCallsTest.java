package dev.millrace.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.millrace.internal.registry.RegistryClient;
import dev.millrace.internal.registry.RegistrySettings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.transforms.display.DisplayData;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks outages, logins and TLS against a server that gives scripted replies. */
class RegistryCallsTest {
  private static final byte[] ANN = {0, 0, 0, 0, 7, 2, 'a', 10};
  private static final GenericRecord ORDER = Orders.of(Orders.V1, "a", 5);
  private static final Reply SCHEMA =
      new Reply(
          200,
          JsonNodeFactory.instance.objectNode().put("schema", Orders.V1.toString()).toString());
  private static final Reply HANG_UP = new Reply(0, "");

  private final Queue<Reply> script = new ConcurrentLinkedQueue<>();
  private final List<String> calls = new CopyOnWriteArrayList<>();
  private HttpServer server;
  private String url;

  private record Reply(int status, String body) {}

  @BeforeEach
  void start() throws IOException {
    serve(HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0), "http");
  }

  private void serve(HttpServer next, String scheme) {
    server = next;
    server.createContext(
        "/",
        exchange -> {
          try (exchange) {
            calls.add(
                exchange.getRequestURI()
                    + " "
                    + exchange.getRequestHeaders().getFirst("Authorization"));
            Reply reply = Objects.requireNonNullElse(script.poll(), new Reply(503, "down"));
            if (reply != HANG_UP) {
              exchange.sendResponseHeaders(reply.status(), 0);
              exchange.getResponseBody().write(reply.body().getBytes(UTF_8));
            }
          }
        });
    server.start();
    url = scheme + "://127.0.0.1:" + server.getAddress().getPort();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  private RegistryDeserializer<GenericRecord> reader(
      Map<String, String> settings, Reply... replies) {
    script.addAll(List.of(replies));
    Map<String, String> all = new HashMap<>(Map.of("schema.registry.url", url));
    all.putAll(settings);
    return SchemaRegistry.of(all).deserializer(AvroCoder.generic(Orders.V1));
  }

  @Test
  void aRegistryThatIsDownIsWaitedForAndItsAnswerIsKept() {
    RegistryDeserializer<GenericRecord> reader =
        reader(
            Map.of(),
            HANG_UP,
            HANG_UP,
            new Reply(
                500, "{\"error_code\":50001,\"message\":\"Error in the backend data store\"}"),
            new Reply(429, ""),
            new Reply(502, "<html>"),
            SCHEMA);

    assertThat(reader.deserialize("t", ANN)).isEqualTo(ORDER);
    assertThat(reader.deserialize("t", ANN)).isEqualTo(ORDER);
    assertThat(calls).hasSize(6);
  }

  @Test
  void theNextAddressIsTried() {
    reader(Map.of("schema.registry.url", url + "/a/, " + url + "/b"), new Reply(503, ""), SCHEMA)
        .deserialize("t", ANN);

    assertThat(calls).containsExactly("/a/schemas/ids/7 null", "/b/schemas/ids/7 null");
  }

  @Test
  void anInterruptEndsTheWait() {
    Thread.currentThread().interrupt();
    try {
      assertThatThrownBy(() -> reader(Map.of()).deserialize("t", ANN))
          .isInstanceOf(InterruptException.class);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void aStartGivesUpWithoutShowingThePassword() {
    RegistrySettings settings =
        new RegistrySettings(Map.of("schema.registry.url", url.replace("://", "://ann:hunter2@")));

    assertThatThrownBy(() -> new RegistryClient(settings, Duration.ZERO).version("s", "latest"))
        .hasMessageContaining(url + " has not answered")
        .hasMessageNotContaining("hunter2");
    assertThat(calls).containsExactly("/subjects/s/versions/latest Basic YW5uOmh1bnRlcjI=");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      401 | {"error_code":401,"message":"Unauthorized"}       | AuthenticationException
      403 | {"error_code":40301,"message":"Denied"}           | AuthorizationException
      404 | 404 page not found                                | NetworkException
      404 | {"error_code":404,"message":"HTTP 404 Not Found"} | NetworkException
      200 | <html>Log in</html>                               | NetworkException
      200 | {}                                                | NetworkException
      302 | moved                                             | NetworkException
      404 | {"error_code":40403,"message":"Schema not found"} | SerializationException
      200 | {"schemaType":"PROTOBUF","schema":"syntax"}       | SerializationException
      200 | {"schema":"{"}                                    | SerializationException
      """)
  void onlyTheRegistrysOwnNoBlamesTheRecord(int status, String body, String exception) {
    assertThatThrownBy(() -> reader(Map.of(), new Reply(status, body)).deserialize("t", ANN))
        .satisfies(thrown -> assertThat(thrown.getClass().getSimpleName()).isEqualTo(exception));
  }

  @Test
  void referencesAreResolved() {
    ObjectNode union =
        JsonNodeFactory.instance.objectNode().put("schema", "[\"null\",\"shop.Order\"]");
    union
        .putArray("references")
        .addObject()
        .put("name", "shop.Order")
        .put("subject", "a/b c")
        .put("version", 3);

    GenericRecord read =
        reader(Map.of(), new Reply(200, union.toString()), SCHEMA)
            .deserialize("t", new byte[] {0, 0, 0, 0, 7, 2, 2, 'a', 10});

    assertThat(read).isEqualTo(ORDER);
    assertThat(calls).endsWith("/subjects/a%2Fb%20c/versions/3 null");
  }

  @Test
  void eachKindOfLoginIsSent() {
    reader(Map.of(), SCHEMA)
        .getDeserializer(
            Map.of(
                "basic.auth.credentials.source",
                "USER_INFO",
                "schema.registry.basic.auth.user.info",
                "ann:hunter2"),
            false)
        .deserialize("t", ANN);
    reader(Map.of("bearer.auth.token", "abc"), SCHEMA).deserialize("t", ANN);
    reader(
            Map.of(
                "bearer.auth.credentials.source",
                "OAUTHBEARER",
                "bearer.auth.issuer.endpoint.url",
                url + "/token",
                "bearer.auth.client.id",
                "ann",
                "bearer.auth.client.secret",
                "hunter2"),
            new Reply(200, "{\"access_token\":\"xyz\",\"expires_in\":3600}"),
            new Reply(503, ""),
            SCHEMA)
        .deserialize("t", ANN);

    assertThat(calls)
        .containsExactly(
            "/schemas/ids/7 Basic YW5uOmh1bnRlcjI=",
            "/schemas/ids/7 Bearer abc",
            "/token Basic YW5uOmh1bnRlcjI=",
            "/schemas/ids/7 Bearer xyz",
            "/schemas/ids/7 Bearer xyz");
  }

  @Test
  void aWriteShowsNoSecret() {
    SchemaRegistry registry =
        SchemaRegistry.of(
            Map.of(
                "schema.registry.url",
                "http://ann:hunter2@registry.invalid",
                "basic.auth.user.info",
                "ann:hunter2",
                "sasl.jaas.config",
                "hunter2"));

    assertThat(
            DisplayData.from(registry.writeValues(KafkaIO.write().withTopic("t")))
                + " "
                + registry.settings())
        .contains("basic.auth.user.info")
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      schema.registry.url           | http://ann:hunter2 x@host | is no URL
      schema.registry.url           | mock://hunter2            | EmbeddedRegistry
      schema.registry.url           | ''                        | schema.registry.url is missing
      schema.registry.ssl.keystore  | hunter2                   | is not supported
      use.latest.with.metadata      | a=b                       | is not supported
      basic.auth.credentials.source | SASL_INHERIT              | Use USER_INFO or URL
      basic.auth.credentials.source | USER_INFO                 | basic.auth.user.info is missing
      value.subject.name.strategy   | com.example.Mine          | Use TopicNameStrategy
      auto.register.schemas         | no                        | true or false
      avro.reflection.allow.null    | true                      | avro.reflection.allow.null
      latest.compatibility.strict   | false                     | latest.compatibility.strict
      id.compatibility.strict       | false                     | id.compatibility.strict
      propagate.schema.tags         | true                      | propagate.schema.tags
      latest.cache.ttl.sec          | 60                        | latest.cache.ttl.sec
      request.header.Authorization  | hunter2                   | request.header.Authorization
      rule.actions                  | mine                      | rule.actions
      schema.format                 | resolved                  | schema.format
      specific.avro.value.type      | shop.Order                | specific.avro.value.type
      specific.avro.reader          | true                      | specific.avro.reader
      schema.reflection             | true                      | schema.reflection
      avro.use.logical.type.converters | true                   | avro.use.logical.type.converters
      """)
  void aWrongSettingIsRefusedByName(String name, String value, String message) {
    assertThatThrownBy(() -> reader(Map.of(name, value)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "avro.reflection.allow.null, false",
    "latest.compatibility.strict, TRUE",
    "schema.registry.id.compatibility.strict, true",
    "specific.avro.reader, false",
    "schema.reflection, false",
    "avro.use.logical.type.converters, false",
    "schema.registry.max.retries, 3"
  })
  void aSettingThatChangesNothingIsAccepted(String name, String value) {
    assertThat(reader(Map.of(name, value), SCHEMA).deserialize("t", ANN)).isNotNull();
  }

  static class Note {
    String text = "";
  }

  private SchemaRegistry registryWith(String name, boolean value) {
    return SchemaRegistry.of(Map.of("schema.registry.url", url, name, value));
  }

  @Test
  void aSettingOfJavaTypesMustAgreeWithTheCoderOfARecord() {
    AvroCoder<Note> reflected = AvroCoder.reflect(Note.class);
    registryWith("schema.reflection", true).deserializer(reflected);
    registryWith("avro.use.logical.type.converters", true).deserializer(reflected);
    registryWith("specific.avro.reader", true).deserializer(AvroCoder.of(String.class));
    registryWith("specific.avro.reader", true).serializer().close();

    assertThatThrownBy(() -> registryWith("schema.reflection", false).deserializer(reflected))
        .hasMessageContainingAll("schema.reflection", "Note");
  }

  @Test
  void tlsUsesTheTrustStoreAndDoesNotWaitForAnUntrustedServer(@TempDir Path directory)
      throws Exception {
    String store = directory.resolve("store.p12").toString();
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    assertThat(
            new ProcessBuilder(
                    keytool,
                    "-genkeypair",
                    "-keyalg",
                    "EC",
                    "-dname",
                    "CN=registry",
                    "-ext",
                    "SAN=ip:127.0.0.1",
                    "-keystore",
                    store,
                    "-storepass",
                    "hunter2")
                .start()
                .waitFor())
        .isZero();
    DefaultSslEngineFactory keys = new DefaultSslEngineFactory();
    keys.configure(
        new ConfigDef()
            .withClientSslSupport()
            .parse(Map.of("ssl.keystore.location", store, "ssl.keystore.password", "hunter2")));
    HttpsServer secure = HttpsServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    secure.setHttpsConfigurator(new HttpsConfigurator(keys.sslContext()));
    server.stop(0);
    serve(secure, "https");

    assertThatThrownBy(() -> reader(Map.of()).deserialize("t", ANN))
        .isInstanceOf(AuthenticationException.class)
        .hasMessageContaining("schema.registry.ssl.*");
    assertThat(
            reader(
                    Map.of(
                        "schema.registry.ssl.truststore.location",
                        store,
                        "schema.registry.ssl.truststore.password",
                        "hunter2"),
                    SCHEMA)
                .deserialize("t", ANN))
        .isEqualTo(ORDER);
  }
}
