package dev.millrace.upgrade;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * A stopped application, as gzipped JSON.
 *
 * @param inputTopicId the id that the input topic had, which the manifest names
 * @param partitions those of its input and of all its own topics
 * @param viewStore the files of an instance's view store, by name
 */
record Fixture(
    String applicationId,
    String inputTopicId,
    List<Partition> partitions,
    Map<String, byte[]> viewStore) {
  static final Path DIRECTORY = Path.of("src", "test", "resources", "fixtures");

  /**
   * One partition.
   *
   * @param committed where the application goes on, or 0 if it keeps no offset there
   * @param end its end offset, which counts transaction markers too
   * @param records those that were committed, from {@code committed} on
   */
  record Partition(String topic, int number, long committed, long end, List<Entry> records) {}

  record Entry(byte @Nullable [] key, byte @Nullable [] value) {}

  static Fixture read(Path file) throws IOException {
    try (InputStream in = new GZIPInputStream(Files.newInputStream(file))) {
      return new ObjectMapper().readValue(in, Fixture.class);
    }
  }

  void write(Path file) throws IOException {
    Files.createDirectories(file.getParent());
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      new ObjectMapper().writeValue(out, this);
    }
  }

  List<Entry> recordsOf(String topicSuffix) {
    return partitions.stream()
        .filter(partition -> partition.topic.endsWith(topicSuffix))
        .flatMap(partition -> partition.records.stream())
        .toList();
  }
}
