package dev.millrace.internal.kafka;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.utils.AppInfoParser;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaVersionsTest {
  @TempDir Path classes;

  @ParameterizedTest
  @ValueSource(strings = {"3.9.2", "4.2.2"})
  void anOlderKafkaIsRefusedWithTheLineToAdd(String version) {
    assertThatThrownBy(() -> check(version))
        .hasMessageContaining("has kafka-streams " + version + ".")
        .hasMessageContaining("<kafka.version>" + AppInfoParser.getVersion() + "</kafka.version>");
  }

  @ParameterizedTest
  @ValueSource(strings = {"4.4.1", "4.10.0", "8.4.0-ccs", "unknown"})
  void othersPass(String version) {
    assertThatCode(() -> check(version)).doesNotThrowAnyException();
  }

  private void check(String version) throws IOException {
    Files.writeString(
        Files.createDirectories(classes.resolve("kafka"))
            .resolve("kafka-streams-version.properties"),
        "version=" + version);
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes.toUri().toURL()}, null)) {
      KafkaVersions.require(loader);
    }
  }
}
