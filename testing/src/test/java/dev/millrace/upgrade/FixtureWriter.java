package dev.millrace.upgrade;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.testing.internal.broker.TopicCreator;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes the fixture of the present formats. Its name keeps it out of a plain test run. */
class FixtureWriter {
  /** Counts the sets of format versions that have been released. */
  private static final String ID = "fixture-1";

  @Test
  void write(@TempDir Path stateDir) throws IOException {
    try (Releases app = new Releases(stateDir, ID);
        Admin admin = app.topics.admin()) {
      String table = FixturePipeline.tableTopic(app);
      TopicCreator.create(admin, table, 1, Map.of());
      app.send(table, "small=s", "large=" + "l".repeat(LargeRows.PART_BYTES + 1));
      app.topics.produce(List.of(record(app, "a", 1), record(app, "a", 2)));
      runAndStop(app);

      List<String> topics = new ArrayList<>(app.ownTopics());
      topics.addAll(List.of(app.input, table));
      Map<String, String> ids = new TreeMap<>();
      List<Fixture.Partition> partitions = new ArrayList<>();
      for (TopicDescription topic :
          new TreeMap<>(Cluster.await(admin.describeTopics(topics).allTopicNames())).values()) {
        ids.put(topic.name(), topic.topicId().toString());
        for (int number = 0; number < topic.partitions().size(); number++) {
          partitions.add(dump(app, admin, new TopicPartition(topic.name(), number)));
        }
      }
      new Fixture(ID, ids, partitions, drainRequest(app), files(stateDir.resolve(ID)))
          .write(Fixture.DIRECTORY.resolve(ID + ".json.gz"));
    }
  }

  private static void runAndStop(Releases app) {
    Brake.on = true;
    try {
      MillraceResult result = app.start(new FixturePipeline(app));
      app.expect("kept 1", "kept 2", "count 1", "endless 1", "limited 1");
      app.awaitProgress(
          tasks ->
              Stream.of("Sum", "Group", "Unit", "Live-Table", "Tally", "Add")
                      .allMatch(step -> took(tasks, step, false))
                  && Stream.of("NameList", "LabelMap", "Single")
                      .allMatch(step -> took(tasks, step, true)));
      result.cancel();
    } finally {
      Brake.on = false;
    }
  }

  private static Fixture.Entry drainRequest(Releases app) {
    Map<String, Object> settings = Map.of("bootstrap.servers", app.topics.bootstrapServers());
    ControlTopic control = new ControlTopic(ID, settings, settings);
    control.requestDrain();
    List<ConsumerRecord<byte[], byte[]>> records =
        app.topics.readAll(
            control.partition().topic(), new ByteArrayDeserializer(), new ByteArrayDeserializer());
    ConsumerRecord<byte[], byte[]> last = records.get(records.size() - 1);
    return new Fixture.Entry(last.key(), last.value());
  }

  private static ProducerRecord<String, String> record(Releases app, String key, long value) {
    return new ProducerRecord<>(app.input, 0, 1000 * value, key, Long.toString(value));
  }

  private static boolean took(Collection<TaskProgress> tasks, String step, boolean bounded) {
    return tasks.stream()
        .anyMatch(
            task ->
                task.stage().startsWith(step.toLowerCase(Locale.ROOT) + "-")
                    && task.elements() > 0
                    && task.done() == bounded);
  }

  private static Fixture.Partition dump(Releases app, Admin admin, TopicPartition partition) {
    OffsetAndMetadata offset =
        Cluster.await(admin.listConsumerGroupOffsets(app.id).partitionsToOffsetAndMetadata())
            .get(partition);
    long committed = offset == null ? 0 : offset.offset();
    List<Fixture.Entry> records =
        app
            .topics
            .readAll(partition.topic(), new ByteArrayDeserializer(), new ByteArrayDeserializer())
            .stream()
            .filter(
                record ->
                    record.partition() == partition.partition() && record.offset() >= committed)
            .map(record -> new Fixture.Entry(record.key(), record.value()))
            .toList();
    long end =
        Cluster.await(
                admin
                    .listOffsets(Map.of(partition, OffsetSpec.latest()))
                    .partitionResult(partition))
            .offset();
    return new Fixture.Partition(partition.topic(), partition.partition(), committed, end, records);
  }

  /** Only the files that hold data. RocksDB's log would bring this machine's paths along. */
  private static Map<String, byte[]> files(Path root) throws IOException {
    Map<String, byte[]> files = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.toList()) {
        if (path.getFileName()
            .toString()
            .matches("CURRENT|MANIFEST-.*|.*\\.sst|followed|millrace-incarnation")) {
          files.put(
              root.relativize(path).toString().replace(File.separatorChar, '/'),
              Files.readAllBytes(path));
        }
      }
    }
    return files;
  }
}
