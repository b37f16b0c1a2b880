package dev.millrace.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.MillraceResult;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.store.RowStore;
import dev.millrace.internal.store.StoreMemory;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.viewstore.Pane;
import dev.millrace.internal.viewstore.ViewRecord;
import dev.millrace.internal.viewstore.ViewStore;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.rocksdb.RocksDB;

/** Every build must go on with what earlier ones have stored. See docs/formats.md. */
class FormatsTest {
  private static final String NEWER = "has format version 100";

  private @TempDir Path directory;

  static List<Named<Fixture>> fixtures() throws IOException {
    List<Named<Fixture>> found = new ArrayList<>();
    for (File file : Fixture.DIRECTORY.toFile().listFiles()) {
      found.add(Named.of(file.getName(), Fixture.read(file.toPath())));
    }
    return found;
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aStoppedApplicationGoesOnToItsEnd(Fixture fixture) {
    try (Releases app = new Releases(directory, fixture.applicationId());
        Admin admin = app.topics.admin()) {
      load(fixture, app, admin);

      MillraceResult result = app.start(new FixturePipeline(app, false), "--stopAtEnd");

      assertThat(result.waitUntilFinish(Duration.standardMinutes(2)))
          .isEqualTo(PipelineResult.State.DONE);
      app.expect(
          "in flight " + FixturePipeline.LARGE,
          "count 2",
          "joined a 1 of 3 x A",
          "joined a 2 of 3 x A",
          "joined last 5 of 5 x null",
          "session a [1, 2]",
          "session last [5]",
          "value 2",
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

      byte[] manifest = control(fixture, "manifest/");
      app.topics.produce(
          new StringSerializer(),
          new ByteArraySerializer(),
          List.of(
              new ProducerRecord<>(Layout.controlTopic(app.id), "manifest/99/x", newer(manifest))));
      assertThat(app.refusal(new FixturePipeline(app, false))).contains("manifest " + NEWER);
    }
  }

  /** Stores remember offsets, so filler takes the place of what was consumed, and of markers. */
  private static void load(Fixture fixture, Releases app, Admin admin) {
    Map<String, NewTopic> topics = new HashMap<>();
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    String topicId =
        Cluster.await(admin.describeTopics(List.of(app.input)).allTopicNames())
            .get(app.input)
            .topicId()
            .toString();
    for (Fixture.Partition partition : fixture.partitions()) {
      String topic = partition.topic();
      topics.put(topic, new NewTopic(topic, partition.number() + 1, (short) 1));
      List<Fixture.Entry> entries =
          new ArrayList<>(
              Collections.nCopies(
                  (int) partition.committed(), new Fixture.Entry(null, new byte[0])));
      entries.addAll(partition.records());
      while (topic.endsWith("-views") && entries.size() < partition.end()) {
        entries.add(entries.get(entries.size() - 1));
      }
      // The copies are other topics than those whose ids were noted.
      entries.removeIf(
          entry ->
              topic.endsWith("-control") && new String(entry.key(), UTF_8).startsWith("topic/"));
      for (Fixture.Entry entry : entries) {
        byte[] value =
            topic.endsWith("-control")
                ? replace(entry.value(), fixture.inputTopicId(), topicId)
                : entry.value();
        records.add(new ProducerRecord<>(topic, partition.number(), entry.key(), value));
      }
      if (partition.committed() > 0) {
        offsets.put(
            new TopicPartition(topic, partition.number()),
            new OffsetAndMetadata(partition.committed()));
      }
    }
    try (Cluster cluster =
        new Cluster(Map.of("bootstrap.servers", app.topics.bootstrapServers()))) {
      cluster.ensure(topics.values());
    }
    app.topics.produce(new ByteArraySerializer(), new ByteArraySerializer(), records);
    Cluster.await(admin.alterConsumerGroupOffsets(app.id, offsets).all());
  }

  private static byte[] replace(byte[] json, String text, String replacement) {
    return new String(json, UTF_8).replace(text, replacement).getBytes(UTF_8);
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

  /** Garbage, the parts of a frame and retired panes last no longer than a few bundles. */
  @ParameterizedTest
  @MethodSource("fixtures")
  void aFixtureHasEveryLastingKindOfRowAndAFrameInParts(Fixture fixture) {
    assertThat(
            fixture.recordsOf("-changelog").stream().map(entry -> Table.of(entry.key())).distinct())
        .containsAll(
            EnumSet.complementOf(EnumSet.of(Table.GARBAGE, Table.FRAME_PART, Table.RETIRED_PANE)));
    assertThat(fixture.recordsOf("-shuffle")).anyMatch(entry -> Frame.decode(entry.value()).part());
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void aLocalStoreOpensAtItsPositionUnlessItIsNewer(Fixture fixture) throws Exception {
    for (Map.Entry<String, byte[]> file : fixture.viewStore().entrySet()) {
      Files.write(directory.resolve(file.getKey()), file.getValue());
    }
    byte[] manifest = control(fixture, "manifest/");
    UUID incarnation =
        UUID.fromString(
            new ObjectMapper()
                .readTree(manifest, 1, manifest.length - 1)
                .get("incarnation")
                .asText());

    try (StoreMemory memory = new StoreMemory(8 << 20, 1 << 20)) {
      try (ViewStore store = new ViewStore(directory, memory, incarnation)) {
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
      try (RocksDB database = RocksDB.open(directory.toString())) {
        database.put(new byte[] {0}, newer(database.get(new byte[] {0})));
      }
      assertThatThrownBy(() -> new ViewStore(directory, memory, incarnation))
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
