package dev.millrace.internal.kafka;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Refuses Kafka libraries that Millrace cannot link to. It reads their version files, and loads
 * none of their classes, so that its message comes before any {@link LinkageError}.
 */
public final class KafkaVersions {
  private static final String NEEDED = "4.4.0";
  private static final Pattern RELEASE = Pattern.compile("(\\d{1,4})\\.(\\d{1,4})\\..*");
  private static final Map<String, String> FILES =
      new TreeMap<>(
          Map.of(
              "kafka-clients", "kafka/kafka-version.properties",
              "kafka-streams", "kafka/kafka-streams-version.properties"));

  private KafkaVersions() {}

  /**
   * Checks the libraries on Millrace's class path.
   *
   * @throws IllegalStateException with the line to add to the build, if one is too old
   */
  public static void require() {
    require(KafkaVersions.class.getClassLoader());
  }

  static void require(ClassLoader loader) {
    List<String> old = new ArrayList<>();
    FILES.forEach(
        (artifact, file) -> {
          String version = version(loader, file);
          if (release(version) < release(NEEDED)) {
            old.add(artifact + " " + version);
          }
        });
    if (!old.isEmpty()) {
      throw new IllegalStateException(
          """
          Millrace needs Kafka's libraries at version %2$s, but the class path has %1$s.
          Under Spring Boot's Maven parent, add this line to the <properties> of pom.xml:
              <kafka.version>%2$s</kafka.version>
          With Spring's dependency management in Gradle, add this line to build.gradle:
              ext['kafka.version'] = '%2$s'
          In any other build, import dev.millrace:millrace-bom before all other BOMs, and give \
          Kafka's artifacts no version. The brokers need no upgrade."""
              .formatted(String.join(" and ", old), NEEDED));
    }
  }

  private static String version(ClassLoader loader, String file) {
    Properties properties = new Properties();
    try (InputStream in = loader.getResourceAsStream(file)) {
      if (in != null) {
        properties.load(in);
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + file + " from the class path.", e);
    }
    return properties.getProperty("version", "").strip();
  }

  /** A repackaged jar may lack its version, and is then given the benefit of the doubt. */
  private static int release(String version) {
    Matcher numbers = RELEASE.matcher(version);
    return numbers.matches()
        ? Integer.parseInt(numbers.group(1)) * 10_000 + Integer.parseInt(numbers.group(2))
        : Integer.MAX_VALUE;
  }
}
