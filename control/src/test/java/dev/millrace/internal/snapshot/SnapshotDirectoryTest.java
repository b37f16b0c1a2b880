package dev.millrace.internal.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.control.Claim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotDirectoryTest {
  private @TempDir Path path;
  private SnapshotDirectory directory;
  private Snapshot snapshot;

  @BeforeEach
  void write() throws IOException {
    directory = new SnapshotDirectory(path.toString());
    SnapshotDirectory.Writer file = directory.write();
    try (file) {
      file.add(1, new ConsumerRecord<>("t", 2, 3, new byte[] {4}, null));
      file.add(0, new ConsumerRecord<>("t", 0, 5, null, new byte[0]));
    }
    List<Claim.Offset> offsets = List.of(new Claim.Offset("in", 0, 7));
    snapshot =
        new Snapshot(
            "app",
            6,
            new byte[] {1},
            false,
            List.of(),
            offsets,
            List.of(new Snapshot.Sample("in", 0, 6, 8)),
            offsets,
            file.bytes(),
            file.sha256());
    directory.describe(snapshot);
  }

  @Test
  void theFilesKeepTheirLayout() throws IOException {
    byte[] description = Files.readAllBytes(path.resolve("snapshot"));

    assertThat(HexFormat.of().formatHex(Files.readAllBytes(path.resolve("records"))))
        .isEqualTo(
            "01"
                + "00000001000000020000000000000003"
                + "0000000104ffffffff"
                + "00000000000000000000000000000005"
                + "ffffffff00000000");
    assertThat(new String(description, 0, description.length - 32, UTF_8))
        .isEqualTo(
            "\1"
                + """
            {"applicationId":"app","takenAt":6,"manifest":"AQ==","draining":false,"progress":[],\
            "inputs":[{"topic":"in","partition":0,"offset":7}],\
            "samples":[{"topic":"in","partition":0,"offset":6,"crc":8}],\
            "frames":[{"topic":"in","partition":0,"offset":7}],"bytes":50,"sha256":"%s"}"""
                    .formatted(snapshot.sha256()));
  }

  @Test
  void recordsComeBackWithTheirNulls() throws IOException {
    List<String> read = new ArrayList<>();

    directory.read(
        directory.verify(part -> {}),
        (topic, partition, offset, key, value) ->
            read.add(
                topic
                    + " "
                    + partition
                    + " "
                    + offset
                    + " "
                    + Arrays.toString(key)
                    + " "
                    + Arrays.toString(value)),
        part -> {});

    assertThat(read).containsExactly("1 2 3 [4] null", "0 0 5 null []");
  }

  @ParameterizedTest
  @ValueSource(strings = {"snapshot", "records"})
  void aFileThatIsCutShortOrChangedAtAnyByteIsRefused(String name) throws IOException {
    Path file = path.resolve(name);
    byte[] whole = Files.readAllBytes(file);
    for (int at = 0; at < whole.length; at++) {
      Files.write(file, Arrays.copyOf(whole, at));
      assertRefused("cut short");
      byte[] changed = whole.clone();
      changed[at] ^= 4;
      Files.write(file, changed);
      assertRefused(at == 0 && name.equals("snapshot") ? "has format version 5" : "changed");
    }
    Files.write(file, Arrays.copyOf(whole, whole.length + 1));
    assertRefused("changed");
    Files.delete(file);
    assertRefused("file '" + name + "'");
  }

  @Test
  void aChangeAfterTheCheckIsNoticedToo() throws IOException {
    byte[] records = Files.readAllBytes(path.resolve("records"));
    records[21]++;
    Files.write(path.resolve("records"), records);

    assertThatThrownBy(
            () ->
                directory.read(snapshot, (topic, partition, offset, key, value) -> {}, part -> {}))
        .hasMessageContaining("has been changed");
  }

  @Test
  void aSnapshotIsNeverOverwritten() {
    assertThatThrownBy(directory::write).hasMessageContaining("already holds a snapshot");
  }

  @Test
  void aDescriptionThatCannotBeWrittenLeavesTheDirectoryFree() throws IOException {
    Files.delete(path.resolve("snapshot"));
    Path obstacle = Files.createDirectory(path.resolve("snapshot.unfinished"));

    assertThatThrownBy(() -> directory.describe(snapshot)).isInstanceOf(IOException.class);
    assertRefused("never finished");

    Files.delete(obstacle);
    Files.write(obstacle, new byte[] {1, '{'});
    write();
    assertThat(directory.verify(part -> {}).sha256()).isEqualTo(snapshot.sha256());
    assertThat(obstacle).doesNotExist();
  }

  private void assertRefused(String cause) {
    assertThatThrownBy(() -> directory.verify(part -> {}))
        .isInstanceOf(IllegalStateException.class)
        .hasMessageContaining(cause);
  }
}
