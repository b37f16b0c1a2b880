package dev.millrace.upgrade;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.progress.TaskProgress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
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
      app.topics.produce(List.of(record(app, "a", 1), record(app, "a", 2)));
      MillraceResult result = app.start(new FixturePipeline(app, true));
      app.expect("kept 1", "kept 2", "count 1");
      app.awaitProgress(
          tasks ->
              took(tasks, "Sum", false)
                  && took(tasks, "Group", false)
                  && took(tasks, "NameList", true)
                  && took(tasks, "LabelMap", true));
      app.topics.produce(List.of(record(app, FixturePipeline.LAST, 5)));
      assertThatThrownBy(result::waitUntilFinish).hasMessageContaining("The fixture is complete");

      List<String> topics = new ArrayList<>(app.ownTopics());
      topics.add(app.input);
      Map<String, TopicDescription> described =
          Cluster.await(admin.describeTopics(topics).allTopicNames());
      List<Fixture.Partition> partitions = new ArrayList<>();
      for (String topic : topics) {
        described
            .get(topic)
            .partitions()
            .forEach(
                each ->
                    partitions.add(dump(app, admin, new TopicPartition(topic, each.partition()))));
      }
      new Fixture(
              ID, described.get(app.input).topicId().toString(), partitions, viewStore(stateDir))
          .write(Fixture.DIRECTORY.resolve(ID + ".json.gz"));
    }
  }

  private static ProducerRecord<String, String> record(Releases app, String key, long value) {
    return new ProducerRecord<>(app.input, 0, 1000 * value, key, Long.toString(value));
  }

  private static boolean took(Collection<TaskProgress> tasks, String step, boolean bounded) {
    return tasks.stream()
        .anyMatch(
            task ->
                task.stage().equals(Names.id(step))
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
  private static Map<String, byte[]> viewStore(Path stateDir) throws IOException {
    Map<String, byte[]> files = new TreeMap<>();
    try (Stream<Path> paths = Files.walk(stateDir.resolve(ID).resolve("global"))) {
      for (Path path : paths.toList()) {
        if (path.getFileName().toString().matches("CURRENT|MANIFEST-.*|.*\\.sst")) {
          files.put(path.getFileName().toString(), Files.readAllBytes(path));
        }
      }
    }
    return files;
  }
}
