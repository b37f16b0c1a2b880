package dev.millrace.internal.snapshot;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.rewrite.ReadProgress;
import dev.millrace.internal.task.ProgressRow;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoubleConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/** Follows an application's own topics into a snapshot's file, a stretch at a time. */
final class LogCopy {
  private final Brokers brokers;
  private final SnapshotDirectory.Writer file;
  private final DoubleConsumer progress;
  private final List<Layout.Topic> topics;
  private final Map<String, Integer> indexes = new HashMap<>();
  private final Map<TopicPartition, Long> starts;
  private final Map<TopicPartition, Long> positions;

  /** This has the topic of each row in which a task stores a position, by changelog and row. */
  private final Map<String, Map<ByteKey, String>> positionRows = new HashMap<>();

  private final Map<TopicPartition, Long> storedPositions = new HashMap<>();

  LogCopy(
      Brokers brokers, Manifest manifest, SnapshotDirectory.Writer file, DoubleConsumer progress) {
    this.brokers = brokers;
    this.file = file;
    this.progress = progress;
    topics = manifest.internalTopics(brokers.applicationId());
    topics.forEach(topic -> indexes.put(topic.name(), indexes.size()));
    starts = brokers.starts(brokers.partitions(indexes.keySet()));
    positions = new HashMap<>(starts);
    Layout layout = manifest.layout(brokers.applicationId());
    for (Manifest.StageEntry stage : manifest.stages()) {
      Map<ByteKey, String> rows = new HashMap<>();
      for (String input :
          stage.topics().isEmpty() ? List.of(layout.shuffleTopic(stage.id())) : stage.topics()) {
        rows.put(new ByteKey(ProgressRow.POSITION.key(Names.hash(input), 0)), input);
      }
      positionRows.put(layout.changelog(stage.id()), rows);
    }
  }

  Set<TopicPartition> partitions() {
    return starts.keySet();
  }

  private int index(String topic) {
    return requireNonNull(indexes.get(topic));
  }

  private boolean isShuffle(TopicPartition partition) {
    return topics.get(index(partition.topic())).kind() == Layout.Kind.SHUFFLE;
  }

  /** Copies the bulk, and no frames, which will mostly have been consumed by its end. */
  void copyState() {
    advance(
        brokers.stableEnds(partitions().stream().filter(each -> !isShuffle(each)).toList()),
        Map.of());
  }

  /**
   * Copies up to the given ends, but for the frames that the group has consumed.
   *
   * @return false if frames were consumed and purged before they could be read
   */
  boolean advance(Map<TopicPartition, Long> ends, Map<TopicPartition, Long> committed) {
    positions.replaceAll(
        (partition, at) ->
            isShuffle(partition) ? Math.max(at, committed.getOrDefault(partition, at)) : at);
    ReadProgress read = new ReadProgress(positions, ends, progress);
    try {
      brokers.read(
          Map.copyOf(positions),
          ends,
          record -> {
            add(record);
            read.note(record);
          });
    } catch (OffsetOutOfRangeException e) {
      return false;
    }
    positions.replaceAll((partition, at) -> Math.max(at, ends.getOrDefault(partition, at)));
    return true;
  }

  private void add(ConsumerRecord<byte[], byte[]> record) {
    file.add(index(record.topic()), record);
    positions.put(new TopicPartition(record.topic(), record.partition()), record.offset() + 1);
    Map<ByteKey, String> rows = positionRows.get(record.topic());
    if (rows != null && record.value() != null && ProgressRow.POSITION.has(record.key())) {
      String input = rows.get(new ByteKey(record.key()));
      if (input != null) {
        storedPositions.put(
            new TopicPartition(input, record.partition()),
            new ByteReader(record.value()).sortable());
      }
    }
  }

  /**
   * Returns where the partitions of some topics go on. As for a task, the group's offset counts,
   * and else the stored position.
   */
  Map<TopicPartition, Long> positionsIn(
      Collection<String> inputs, Map<TopicPartition, Long> committed) {
    Map<TopicPartition, Long> found = new HashMap<>(storedPositions);
    found.putAll(committed);
    found.keySet().removeIf(partition -> !inputs.contains(partition.topic()));
    return found;
  }

  /** Returns where the shuffles go on, and throws if that is before their first records. */
  Map<TopicPartition, Long> framePositions(Map<TopicPartition, Long> committed) {
    Map<TopicPartition, Long> found = positionsIn(indexes.keySet(), committed);
    found.forEach(
        (partition, offset) -> {
          if (offset < starts.getOrDefault(partition, 0L)) {
            throw new IllegalStateException(
                "No snapshot was taken: the elements on their way through %s are gone."
                    .formatted(partition));
          }
        });
    return found;
  }
}
