package dev.millrace.internal.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.ClientSettings;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.DefaultResourceLoader;

class PropertiesTest {
  private final StandardEnvironment environment = new StandardEnvironment();

  private MillraceOptions options(String yaml) throws IOException {
    new YamlPropertySourceLoader()
        .load("yaml", new ByteArrayResource(yaml.getBytes(UTF_8)))
        .forEach(environment.getPropertySources()::addLast);
    return new MillraceAutoConfiguration()
        .millraceOptions(environment, new DefaultResourceLoader());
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
  @CsvSource({
    "millrace.stream-thread, millrace.stream-thread",
    "spring.kafka.streams.cleanup.on-startup, spring.kafka.streams.cleanup.on-startup",
    "spring.kafka.ssl.bundle, spring.kafka.ssl.bundle",
    "spring.kafka.ssl.key-store-location, file:PATH",
    "spring.kafka.properties.isolation.level, (from spring.kafka) is refused"
  })
  void whatCannotBeObeyedIsRefusedByName(String property, String message) {
    assertThatThrownBy(() -> ClientSettings.given(options(property + ": x")))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
  }
}
