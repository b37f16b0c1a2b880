package dev.millrace.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.plan.Layout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Puts a stored application into a broker. */
final class FixtureLoader {
  private FixtureLoader() {}

  static void sendControl(Releases app, byte[] key, byte[] value) {
    app.topics.produce(
        new ByteArraySerializer(),
        new ByteArraySerializer(),
        List.of(new ProducerRecord<>(Layout.controlTopic(app.id), key, value)));
  }

  /** With {@code localCopies}, a task that has a RocksDB gets its rows only from there. */
  static void load(Fixture fixture, Releases app, Admin admin, boolean localCopies) {
    Map<String, NewTopic> topics = new HashMap<>();
    for (Fixture.Partition partition : fixture.partitions()) {
      topics.put(
          partition.topic(), new NewTopic(partition.topic(), partition.number() + 1, (short) 1));
    }
    Map<String, String> newIds = new HashMap<>();
    try (Cluster cluster =
        new Cluster(Map.of("bootstrap.servers", app.topics.bootstrapServers()))) {
      cluster.ensure(topics.values());
      cluster
          .describe(topics.keySet())
          .forEach(
              (name, topic) ->
                  newIds.put(fixture.topicIds().get(name), topic.topicId().toString()));
    }
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (Fixture.Partition partition : fixture.partitions()) {
      String topic = partition.topic();
      for (Fixture.Entry entry :
          atTheirOffsets(partition, localCopies && fixture.hasLocalCopy(partition))) {
        byte[] value =
            topic.endsWith("-control") && entry.value() != null
                ? replace(entry.value(), newIds)
                : entry.value();
        records.add(new ProducerRecord<>(topic, partition.number(), entry.key(), value));
      }
      if (partition.committed() > 0) {
        offsets.put(
            new TopicPartition(topic, partition.number()),
            new OffsetAndMetadata(partition.committed()));
      }
    }
    app.topics.produce(new ByteArraySerializer(), new ByteArraySerializer(), records);
    Cluster.await(admin.alterConsumerGroupOffsets(app.id, offsets).all());
  }

  /**
   * Stores remember offsets, so filler takes the place of what was consumed, and of markers. A
   * changelog with a local copy is all filler, so that its rows can come only from that copy.
   */
  private static List<Fixture.Entry> atTheirOffsets(
      Fixture.Partition partition, boolean hasLocalCopy) {
    List<Fixture.Entry> records = partition.records();
    if (hasLocalCopy) {
      return Collections.nCopies((int) partition.end(), records.get(records.size() - 1));
    }
    List<Fixture.Entry> entries =
        new ArrayList<>(
            Collections.nCopies((int) partition.committed(), new Fixture.Entry(null, new byte[0])));
    entries.addAll(records);
    while (partition.topic().endsWith("-views") && entries.size() < partition.end()) {
      entries.add(records.get(records.size() - 1));
    }
    return entries;
  }

  private static byte[] replace(byte[] value, Map<String, String> replacements) {
    String text = new String(value, UTF_8);
    for (Map.Entry<String, String> each : replacements.entrySet()) {
      text = text.replace(each.getKey(), each.getValue());
    }
    return text.getBytes(UTF_8);
  }
}
