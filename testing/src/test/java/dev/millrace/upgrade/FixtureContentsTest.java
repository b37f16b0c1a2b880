package dev.millrace.upgrade;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.shape.StepShape;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.viewstore.ViewRecord;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDB;

/**
 * The fixtures hold every kind of thing that is stored. The kinds are taken from the product's
 * enums and constants, so a new one fails here until a fixture has it.
 */
class FixtureContentsTest {
  private static List<Fixture> fixtures;
  private static List<Fixture.Entry> rows;

  @BeforeAll
  static void read() throws IOException {
    fixtures = Fixture.all("");
    rows = fixtures.stream().flatMap(fixture -> fixture.liveRows().stream()).toList();
  }

  @Test
  void everyTableOfTheReleaseHasARow() {
    assertThat(rows.stream().collect(groupingBy(row -> Table.of(row.key()), counting())))
        .containsOnlyKeys(EnumSet.range(Table.IDS, Table.WAITING));
  }

  @Test
  void everyMarkIsSet() throws ReflectiveOperationException {
    Field code = ProgressRow.class.getDeclaredField("code");
    code.setAccessible(true);
    for (ProgressRow mark : ProgressRow.values()) {
      assertThat(afterTheCode(Table.MARK)).as("the mark %s", mark).contains(code.getInt(mark));
    }
  }

  @Test
  void rowsComeInTheirVariants() {
    assertThat(afterTheCode(Table.TIMER)).as("timer domains").contains(0, 1);
    assertThat(afterTheCode(Table.HOLD)).as("hold sets").contains(0, 1, 2);
    assertThat(in(Table.RESTRICTION).map(row -> (int) row.value()[Long.BYTES]))
        .as("flags of restrictions")
        .contains(0, 1, 2);
    assertThat(in(Table.WINDOW).map(row -> (int) row.value()[0]))
        .as("windows without and with a drain")
        .contains(0, 1);
    assertThat(in(Table.QUEUE_ITEM))
        .as("a waiting run that continues a unit")
        .anyMatch(row -> (row.value()[0] & 1) == 0);
    assertThat(records(Names.id("Unit#2") + "-changelog"))
        .as("the queue of a view's writer")
        .anyMatch(row -> Table.of(row.key()) == Table.QUEUE_ITEM);
  }

  /** No changelog has the position, since it says how much of the changelog a store has. */
  @Test
  void aTasksStoreAndTheViewStoreHaveAPosition(@TempDir Path directory) throws Exception {
    Fixture fixture = Fixture.all(Fixture.STOPPED).get(0);
    fixture.unpack(directory, path -> true);
    List<String> stores =
        fixture.files().keySet().stream().filter(path -> path.endsWith("/CURRENT")).toList();

    assertThat(stores).hasSize(2).contains("global/millrace-views/CURRENT");
    assertThat(fixture.partitions()).anyMatch(fixture::hasLocalCopy);
    for (String store : stores) {
      try (RocksDB database = RocksDB.open(directory.resolve(store).getParent().toString())) {
        assertThat(database.get(new byte[] {0})).as(store).startsWith(1).hasSize(25);
      }
    }
  }

  @Test
  void everyKindOfFrameIsYetToBeTaken() throws IllegalAccessException {
    List<byte[]> frames = records("-shuffle").stream().map(Fixture.Entry::value).toList();

    constants(Frame.class, int.class, "VERSION")
        .forEach(
            (name, flag) ->
                assertThat(frames).as(name).anyMatch(frame -> (frame[1] & (int) flag) != 0));
    assertThat(frames).as("no flag").anyMatch(frame -> frame[1] == 0);
    assertThat(frames.stream().map(Frame::decode))
        .as("the end of a run in parts")
        .anyMatch(frame -> frame.earlierParts() > 0 && !frame.part());
    assertThat(frames.stream().map(Frame::decode))
        .as("a watermark alone")
        .anyMatch(frame -> frame.watermark().isPresent() && !frame.run().hasMore());
  }

  /** Only the first entry of a run can be found without the run's coders. */
  @Test
  void everyFlagOfAnEntryIsYetToBeTaken() throws IllegalAccessException {
    List<Integer> flags =
        records("-shuffle").stream()
            .map(record -> Frame.decode(record.value()))
            .filter(frame -> frame.earlierParts() == 0 && frame.run().hasMore())
            .map(frame -> frame.run().u8())
            .toList();

    constants(RunWriter.class, int.class)
        .forEach(
            (name, flag) -> assertThat(flags).as(name).anyMatch(set -> (set & (int) flag) != 0));
  }

  @Test
  void everyKindOfViewRecordIsThereWithItsTombstone() throws IllegalAccessException {
    List<Fixture.Entry> records = records("-views");

    constants(ViewRecord.class, int.class, "VERSION", "BY_POSITION", "BY_KEY", "PIECE")
        .forEach(
            (name, kind) ->
                assertThat(
                        records.stream()
                            .filter(record -> record.key()[1] == (int) kind)
                            .map(record -> record.value() == null ? "tombstone" : "value"))
                    .as(name)
                    .contains("value", "tombstone"));
    assertThat(
            records.stream()
                .filter(record -> record.key()[1] == 1 && record.value() != null)
                .map(chunk -> (int) chunk.value()[0]))
        .as("forms of chunk")
        .contains(0, 1, 2);
  }

  @Test
  void everyKindOfControlRecordIsThere() throws IllegalAccessException {
    List<Object> kinds = new ArrayList<>(constants(ControlState.class, String.class).values());
    kinds.add(TaskProgress.KEY_PREFIX);
    // The release that wrote the fixtures had no snapshots, and so no request to pause.
    kinds.remove(ControlState.PAUSE_KEY);

    for (Object kind : kinds) {
      assertThat(control((String) kind)).as("%s", kind).anyMatch(Objects::nonNull);
    }
    assertThat(control(TaskProgress.KEY_PREFIX)).as("a task that is forgotten").containsNull();
  }

  @Test
  void aManifestHasEveryKindOfStepAndTheTracesOfAnUpgrade() throws IOException {
    List<byte[]> manifests = control("manifest/2/");
    assertThat(manifests).isNotEmpty();
    byte[] value = manifests.get(0);

    JsonNode shape = new ObjectMapper().readTree(value, 1, value.length - 1).get("shape");

    assertThat(shape.get("steps").findValuesAsText("kind"))
        .containsAll(Arrays.stream(StepShape.Kind.values()).map(Enum::name).toList());
    assertThat(shape.findValuesAsText("storedName")).contains("Sum", "Unit#2");
    assertThat(shape.get("schemas")).hasSize(2);
    assertThat(shape.get("obeyed")).isNotEmpty();
  }

  @Test
  void nothingNamesTheMachineThatWroteThem() {
    assertThat(control(TaskProgress.KEY_PREFIX).stream().filter(Objects::nonNull))
        .map(value -> TaskProgress.decode(value).instance())
        .allMatch(instance -> instance.contains("@" + Fixture.HOST + "#"));
    for (Fixture fixture : fixtures) {
      fixture
          .files()
          .forEach(
              (path, bytes) ->
                  assertThat(!path.endsWith(".sst") || holds(bytes, "host.identity" + Fixture.HOST))
                      .as("the host in %s", path)
                      .isTrue());
    }
    assertThat(texts().filter(text -> text.matches("(?s).*/(tmp|home|Users|var|root)/.*")).count())
        .as("records and files with a path")
        .isZero();
  }

  /** Such a class could never be renamed or moved. */
  @Test
  void nothingNamesAnInternalClass() {
    assertThat(texts().filter(text -> text.contains("millrace.internal")).count()).isZero();
  }

  private static boolean holds(byte[] bytes, String text) {
    return new String(bytes, ISO_8859_1).contains(text);
  }

  private static Stream<String> texts() {
    return Stream.concat(
            records("").stream().flatMap(record -> Stream.of(record.key(), record.value())),
            fixtures.stream().flatMap(fixture -> fixture.files().values().stream()))
        .filter(Objects::nonNull)
        .map(bytes -> new String(bytes, ISO_8859_1));
  }

  private static List<Fixture.Entry> records(String topicSuffix) {
    return fixtures.stream().flatMap(fixture -> fixture.recordsOf(topicSuffix).stream()).toList();
  }

  private static List<byte[]> control(String keyPrefix) {
    return records("-control").stream()
        .filter(record -> new String(record.key(), UTF_8).startsWith(keyPrefix))
        .map(Fixture.Entry::value)
        .toList();
  }

  private static Stream<Fixture.Entry> in(Table table) {
    return rows.stream().filter(row -> Table.of(row.key()) == table);
  }

  private static Stream<Integer> afterTheCode(Table table) {
    return in(table).map(row -> Table.read(row.key()).u8()).distinct();
  }

  /** A class's constants of one type, by name, but for those that name no kind. */
  private static Map<String, Object> constants(Class<?> owner, Class<?> type, String... others)
      throws IllegalAccessException {
    Map<String, Object> found = new TreeMap<>();
    for (Field field : owner.getDeclaredFields()) {
      if (Modifier.isStatic(field.getModifiers())
          && field.getType() == type
          && !Set.of(others).contains(field.getName())) {
        field.setAccessible(true);
        found.put(field.getName(), field.get(null));
      }
    }
    assertThat(found).as("the constants of %s", owner).isNotEmpty();
    return found;
  }
}
