package dev.millrace.internal.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.ClientSettings;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

class PropertiesTest {
  private final StandardEnvironment environment = new StandardEnvironment();
  private final AnnotationConfigApplicationContext context =
      new AnnotationConfigApplicationContext();

  private MillraceOptions options(String yaml) throws IOException {
    new YamlPropertySourceLoader()
        .load("yaml", new ByteArrayResource(yaml.getBytes(UTF_8)))
        .forEach(environment.getPropertySources()::addLast);
    context.setEnvironment(environment);
    context.register(SslAutoConfiguration.class, MillraceAutoConfiguration.class);
    context.refresh();
    return context.getBean(MillraceOptions.class);
  }

  @AfterEach
  void close() {
    context.close();
  }

  @Test
  void kafkaLoadsTheKeyAndTheCertificatesOfAnSslBundle(@TempDir Path directory) throws Exception {
    File store = directory.resolve("store.p12").toFile();
    List<String> keytool = new ArrayList<>();
    keytool.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    keytool.addAll(List.of("-genkeypair -keyalg EC -dname CN=shop -storepass hunter2".split(" ")));
    keytool.addAll(List.of("-keystore", store.toString()));
    assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
    KeyStore original = KeyStore.getInstance(store, "hunter2".toCharArray());

    MillraceOptions options =
        options(
            """
            spring.ssl.bundle.jks.shop:
              keystore: {location: "%1$s", password: hunter2}
              truststore: {location: "%1$s", password: hunter2}
              options.enabled-protocols: TLSv1.3
            spring.kafka:
              ssl: {bundle: unused, trust-store-password: unused}
              streams.ssl.bundle: shop
            """
                .formatted(store.toURI()));

    try (DefaultSslEngineFactory kafka = new DefaultSslEngineFactory()) {
      kafka.configure(new ConfigDef().withClientSslSupport().parse(ClientSettings.given(options)));
      String alias = kafka.keystore().aliases().nextElement();
      assertThat(kafka.keystore().getKey(alias, null))
          .isEqualTo(original.getKey("mykey", "hunter2".toCharArray()));
      assertThat(kafka.keystore().getCertificate(alias))
          .isEqualTo(original.getCertificate("mykey"));
      assertThat(kafka.truststore().getCertificateAlias(original.getCertificate("mykey")))
          .isNotNull();
      assertThat(kafka.createClientSslEngine("kafka", 9093, "https").getEnabledProtocols())
          .containsExactly("TLSv1.3");
    }
  }

  static Stream<Object> connectionDetails() {
    org.springframework.boot.autoconfigure.kafka.KafkaConnectionDetails boot3 =
        () -> List.of("container:1");
    org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails boot4 =
        () -> List.of("container:1");
    return Stream.of(boot3, boot4);
  }

  @ParameterizedTest
  @MethodSource("connectionDetails")
  void aServiceConnectionWinsOverEveryProperty(Object details) throws IOException {
    context.getBeanFactory().registerSingleton("details", details);

    assertThat(options("millrace.bootstrap-servers: production:9092").getBootstrapServers())
        .isEqualTo("container:1");
  }

  @Test
  void springKafkasPropertiesReachTheClientsButAreNeverPrinted() throws IOException {
    MillraceOptions options =
        options(
            """
            spring:
              application.name: unused
              kafka:
                bootstrap-servers: [a:9092, b:9092]
                security.protocol: SSL
                ssl: {trust-store-location: "file:/etc/trust.p12", trust-store-password: hunter2}
                consumer.group-id: of-a-listener
                properties:
                  schema.registry.url: https://registry
                  basic.auth.user.info: ann:hunter2
                  commit.interval.ms: 100
                streams:
                  application-id: orders
                  replication-factor: 3
                  state-dir: /var/lib/orders
                  properties.commit.interval.ms: 200
            """);

    assertThat(options.getApplicationId()).isEqualTo("orders");
    assertThat(options.getBootstrapServers()).isEqualTo("a:9092,b:9092");
    assertThat(options.getStateDir()).isEqualTo("/var/lib/orders");
    assertThat(ClientSettings.given(options))
        .isEqualTo(
            Map.of(
                "security.protocol", "SSL",
                "ssl.truststore.location", new File("/etc/trust.p12").getAbsolutePath(),
                "ssl.truststore.password", "hunter2",
                "schema.registry.url", "https://registry",
                "basic.auth.user.info", "ann:hunter2",
                "commit.interval.ms", "200",
                "replication.factor", "3"));
    assertThat(options + new ObjectMapper().writeValueAsString(options))
        .contains("orders")
        .doesNotContain("hunter2");
  }

  @Test
  void everyOptionHasAPropertyWhichWins() throws IOException {
    environment
        .getPropertySources()
        .addFirst(
            new SystemEnvironmentPropertySource(
                "pod-systemEnvironment",
                Map.of("MILLRACE_STREAM_THREADS", "3", "MILLRACE_SERVICE_PORT", "80")));
    MillraceOptions options =
        options(
            """
            spring.kafka.streams.application-id: unused
            millrace:
              application-id: orders
              rocks-db-memory-mb: 64
              stopAtEnd: true
              skip-records: [t:0:1, t:0:2]
              retries: {Enrich: 4, "[Look up/Price]": 5}
              args: --jobName=nightly
            """);

    assertThat(options.getApplicationId()).isEqualTo("orders");
    assertThat(options.getStreamThreads()).isEqualTo(3);
    assertThat(options.getRocksDbMemoryMb()).isEqualTo(64);
    assertThat(options.getStopAtEnd()).isTrue();
    assertThat(options.getSkipRecords()).containsExactly("t:0:1", "t:0:2");
    assertThat(options.getRetries()).isEqualTo(Map.of("Enrich", 4, "Look up/Price", 5));
    assertThat(options.getJobName()).isEqualTo("nightly");
  }

  @ParameterizedTest
  @ValueSource(strings = {"[a:9092, b:9092]", "a:9092,b:9092"})
  void serversAreAListOrText(String servers) throws IOException {
    assertThat(options("millrace.bootstrap-servers: " + servers).getBootstrapServers())
        .isEqualTo("a:9092,b:9092");
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.state-dir, [a], millrace.state-dir[0]",
    "millrace.stream-threads, {max: 2}, millrace.stream-threads.max",
    "millrace.auto-startup, [false], millrace.auto-startup[0]",
    "millrace.skip-records, {t: 1}, millrace.skip-records.t",
    "millrace.bootstrap-servers, {a: 9092}, millrace.bootstrap-servers.a",
    "spring.kafka.streams.application-id, [a], spring.kafka.streams.application-id[0]",
    "spring.kafka.security.protocol, [SSL], spring.kafka.security.protocol[0]"
  })
  void entriesThatAPropertyDoesNotTakeAreRefusedByName(String property, String value, String name) {
    assertThatThrownBy(() -> options(property + ": " + value)).hasMessageContaining(name);
  }

  @ParameterizedTest
  @CsvSource({
    "millrace.stream-thread, millrace.stream-thread",
    "spring.kafka.streams.cleanup.on-startup, spring.kafka.streams.cleanup.on-startup",
    "spring.kafka.ssl.bundle, spring.kafka.ssl.bundle",
    "spring.kafka.ssl.key-store-location, file:PATH",
    "spring.kafka.properties.isolation.level, (from spring.kafka) is refused"
  })
  void whatCannotBeObeyedIsRefusedByName(String property, String message) {
    assertThatThrownBy(() -> ClientSettings.given(options(property + ": x")))
        .hasMessageContaining(message);
  }
}
