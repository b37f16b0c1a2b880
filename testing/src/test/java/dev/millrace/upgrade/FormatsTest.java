package dev.millrace.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.MillraceResult;
import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.internal.store.RowStore;
import dev.millrace.internal.store.StoreMemory;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.viewstore.Pane;
import dev.millrace.internal.viewstore.ViewRecord;
import dev.millrace.internal.viewstore.ViewStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.joda.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.rocksdb.RocksDB;

/** Every build must go on with what earlier ones have stored. See docs/formats.md. */
class FormatsTest {
  private static final String NEWER = "has format version 100";
  private static final String VIEW_STORE = "global/millrace-views";

  private @TempDir Path directory;

  static List<Fixture> fixtures() throws IOException {
    return Fixture.all(Fixture.STOPPED);
  }

  static List<Fixture> draining() throws IOException {
    return Fixture.all(Fixture.DRAINING);
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aStoppedApplicationGoesOnToItsEnd(Fixture fixture) throws IOException {
    try (Releases app = new Releases(directory, fixture.applicationId());
        Admin admin = app.topics.admin()) {
      FixtureLoader.load(fixture, app, admin, true);
      fixture.unpack(directory.resolve(app.id), path -> !path.startsWith(VIEW_STORE));
      Map<String, Long> footprint = app.footprint();

      MillraceResult result = app.start(new FixturePipeline(app, true));

      expectTheUnfinishedWork(app);

      FixtureLoader.sendControl(app, fixture.drain().key(), fixture.drain().value());

      assertThat(result.waitUntilFinish(Duration.standardMinutes(2)))
          .isEqualTo(PipelineResult.State.DRAINED);
      expectTheOpenWindowsAndState(app);
      assertThat(app.footprint()).as("no new topic and no new manifest").isEqualTo(footprint);
      assertThatOwedDeletionsAreMade(fixture, app);

      FixtureLoader.sendControl(
          app, "manifest/99/x".getBytes(UTF_8), newer(control(fixture, "manifest/")));
      assertThat(app.refusal(new FixturePipeline(app, true))).contains("manifest " + NEWER);
    }
  }

  static void expectTheUnfinishedWork(Releases app) {
    String large = " of %d, with %d rows".formatted(FixturePipeline.LARGE, FixtureMidway.ROWS);
    app.expect(
        "element 101" + large,
        "element 102" + large,
        "record last at 7, ON_TIME",
        "count 2",
        "endless 2",
        "limited 2",
        "paused 4950",
        "clock",
        "unit 100",
        "second run",
        "singleton of " + FixturePipeline.LARGE,
        "row small 1",
        "row large " + (LargeRows.PART_BYTES + 1));
  }

  static void expectTheOpenWindowsAndState(Releases app) {
    app.expect(
        "joined a 1 of 3 x A",
        "joined a 2 of 3 x A",
        "session a [1 old, 2 old]",
        "value 2 old",
        "bag " + FixturePipeline.LARGE,
        "bag 1",
        "set s1",
        "set s2",
        "map k1=1",
        "map k2=2",
        "multimap 1",
        "multimap 2",
        "list 1 at -1",
        "list 2 at -2");
  }

  /** No output shows these, so the topics must. */
  private static void assertThatOwedDeletionsAreMade(Fixture fixture, Releases app) {
    List<Fixture.Entry> rows = fixture.liveRows();
    String keep = app.id + "-" + Names.id("Keep/ParMultiDo(Keep)") + "-changelog";
    assertThat(liveKeys(app, keep))
        .as("garbage, and the rows that it marks")
        .noneMatch(key -> Set.of(Table.GARBAGE, Table.ENTRY).contains(Table.of(key.bytes())));

    long view = Names.hash(Names.id("Retiring#2"));
    assertThat(liveKeys(app, app.id + "-millrace-views"))
        .as("chunks of retired panes")
        .doesNotContainAnyElementsOf(
            rows.stream()
                .filter(row -> Table.of(row.key()) == Table.RETIRED_PANE)
                .map(row -> ViewRecord.chunkTombstone(view, Table.read(row.key()).sortable(), 0))
                .map(tombstone -> new ByteKey(tombstone.key()))
                .toList());
  }

  private static Set<ByteKey> liveKeys(Releases app, String topic) {
    Map<ByteKey, byte[]> live = new HashMap<>();
    app.topics
        .readAll(topic, new ByteArrayDeserializer(), new ByteArrayDeserializer())
        .forEach(record -> live.compute(new ByteKey(record.key()), (key, old) -> record.value()));
    return live.keySet();
  }

  @ParameterizedTest
  @MethodSource("draining")
  void anApplicationThatWasStoppedInItsDrainFinishesIt(Fixture fixture) {
    try (Releases app = new Releases(directory, fixture.applicationId());
        Admin admin = app.topics.admin()) {
      FixtureLoader.load(fixture, app, admin, true);

      MillraceResult result = app.start(new FixtureDraining(app));

      assertThat(result.waitUntilFinish(Duration.standardMinutes(2)))
          .isEqualTo(PipelineResult.State.DRAINED);
      app.expect("relayed 100", "relayed 101", "gathered 101");
    }
  }

  private static byte[] control(Fixture fixture, String keyPrefix) {
    return fixture.recordsOf("-control").stream()
        .filter(entry -> new String(entry.key(), UTF_8).startsWith(keyPrefix))
        .findFirst()
        .orElseThrow()
        .value();
  }

  private static byte[] newer(byte[] stored) {
    byte[] copy = stored.clone();
    copy[0] = 100;
    return copy;
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aLocalStoreOpensAtItsPositionUnlessItIsNewer(Fixture fixture) throws Exception {
    fixture.unpack(directory, path -> path.startsWith(VIEW_STORE));
    Path views = directory.resolve(VIEW_STORE);
    byte[] manifest = control(fixture, "manifest/");
    UUID incarnation =
        UUID.fromString(
            new ObjectMapper()
                .readTree(manifest, 1, manifest.length - 1)
                .get("incarnation")
                .asText());

    try (StoreMemory memory = new StoreMemory(8 << 20, 1 << 20)) {
      try (ViewStore store = new ViewStore(views, memory, incarnation)) {
        Pane names = store.pin(Names.hash(Names.id("NameList")), new byte[0]);
        Pane labels = store.pin(Names.hash(Names.id("LabelMap")), new byte[0]);
        assertThat(store.position()).isPositive();
        assertThat(ByteReader.decode(StringUtf8Coder.of(), names.blockAt(0).values().get(0)))
            .isEqualTo("x");
        assertThat(
                ByteReader.decode(
                    StringUtf8Coder.of(),
                    labels.values(ByteWriter.encode(StringUtf8Coder.of(), "a")).next()))
            .isEqualTo("A");
      }
      try (RocksDB database = RocksDB.open(views.toString())) {
        database.put(new byte[] {0}, newer(database.get(new byte[] {0})));
      }
      assertThatThrownBy(() -> new ViewStore(views, memory, incarnation))
          .hasMessageContaining(NEWER);
    }
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aNewerRowFrameViewRecordOrProgressIsRefused(Fixture fixture) {
    Fixture.Entry row = fixture.recordsOf("-changelog").get(0);
    Fixture.Entry view = fixture.recordsOf("-views").get(0);
    UUID incarnation = UUID.randomUUID();
    try (StoreMemory memory = new StoreMemory(8 << 20, 1 << 20);
        RowStore rows =
            new RowStore(directory.resolve("rows"), memory, incarnation, (key, value) -> {});
        ViewStore views = new ViewStore(directory.resolve("views"), memory, incarnation)) {
      assertThatThrownBy(() -> rows.restore(newer(row.key()), row.value(), 0))
          .hasMessageContaining(NEWER);
      assertThatThrownBy(() -> views.apply(new ViewRecord(newer(view.key()), view.value()), 0))
          .hasMessageContaining(NEWER);
    }
    assertThatThrownBy(() -> Frame.decode(newer(fixture.recordsOf("-shuffle").get(0).value())))
        .hasMessageContaining(NEWER);
    assertThatThrownBy(() -> TaskProgress.decode(newer(control(fixture, "task/"))))
        .hasMessageContaining(NEWER);
  }
}
