package dev.millrace.simulation.kafka;

import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/** A consumer of committed records, whose polls have sizes that the seed picks. */
public final class SimulatedConsumer extends MockConsumer<byte[], byte[]> {
  private static final int MOST_OFFSETS = 64;

  private final SimulatedKafka kafka;
  private final SplittableRandom random;
  private final Runnable rebalanceListener;
  private final Set<TopicPartition> assigned = new LinkedHashSet<>();
  private final Set<TopicPartition> paused = new HashSet<>();
  private final Map<TopicPartition, OffsetAndMetadata> positions = new LinkedHashMap<>();
  private long waitMillis;

  /** As in Kafka, the listener runs inside each poll, and may change the assignment. */
  public SimulatedConsumer(
      SimulatedKafka kafka, SplittableRandom random, Runnable rebalanceListener) {
    super("none");
    this.kafka = kafka;
    this.random = random;
    this.rebalanceListener = rebalanceListener;
  }

  public void add(Collection<TopicPartition> partitions) {
    assigned.addAll(partitions);
  }

  public void remove(Collection<TopicPartition> partitions) {
    partitions.forEach(assigned::remove);
    partitions.forEach(paused::remove);
    partitions.forEach(positions::remove);
  }

  /** Returns for how long the last poll would have blocked. */
  public long waitMillis() {
    return waitMillis;
  }

  @Override
  public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
    rebalanceListener.run();
    positions.forEach(this::checkPosition);
    Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> records = new LinkedHashMap<>();
    Map<TopicPartition, OffsetAndMetadata> next = new LinkedHashMap<>();
    waitMillis = timeout.toMillis();
    for (Map.Entry<TopicPartition, OffsetAndMetadata> position : positions.entrySet()) {
      PartitionLog log = kafka.log(position.getKey());
      if (position.getValue().offset() < log.servedEnd() && !paused.contains(position.getKey())) {
        waitMillis = 0;
        if (random.nextInt(4) != 0) {
          PartitionLog.Fetch fetch =
              log.read(position.getValue().offset(), 1 + random.nextInt(MOST_OFFSETS));
          records.put(position.getKey(), fetch.records());
          position.setValue(log.positionAt(fetch.next()));
          next.put(position.getKey(), position.getValue());
        }
      }
    }
    return new ConsumerRecords<>(records, next);
  }

  /** As in Kafka, the epoch of a paused partition is checked too, but its range is not. */
  private void checkPosition(TopicPartition partition, OffsetAndMetadata position) {
    PartitionLog log = kafka.log(partition);
    Map<TopicPartition, Long> gone = Map.of(partition, position.offset());
    Optional<OffsetAndMetadata> cut = log.divergence(position);
    if (cut.isPresent()) {
      throw new LogTruncationException(gone, Map.of(partition, cut.get()));
    }
    if (!paused.contains(partition)
        && (position.offset() < log.start() || position.offset() > log.end())) {
      throw new OffsetOutOfRangeException(gone);
    }
  }

  /** Returns whether it has read all that it is allowed to. */
  public boolean isAtTheEnd() {
    return assigned.stream().allMatch(each -> currentLag(each).equals(OptionalLong.of(0)));
  }

  @Override
  public Set<TopicPartition> assignment() {
    return Collections.unmodifiableSet(assigned);
  }

  @Override
  public Set<TopicPartition> paused() {
    return Set.copyOf(paused);
  }

  @Override
  public void pause(Collection<TopicPartition> partitions) {
    paused.addAll(partitions);
  }

  @Override
  public void resume(Collection<TopicPartition> partitions) {
    partitions.forEach(paused::remove);
  }

  @Override
  public void seek(TopicPartition partition, OffsetAndMetadata offset) {
    positions.put(partition, offset);
  }

  @Override
  public void seek(TopicPartition partition, long offset) {
    seek(partition, new OffsetAndMetadata(offset));
  }

  @Override
  public OptionalLong currentLag(TopicPartition partition) {
    OffsetAndMetadata position = positions.get(partition);
    return position == null
        ? OptionalLong.empty()
        : OptionalLong.of(Math.max(0, kafka.log(partition).stableEnd() - position.offset()));
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> committed(
      Set<TopicPartition> partitions, Duration timeout) {
    Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();
    for (TopicPartition partition : partitions) {
      kafka.committedOffset(partition).ifPresent(offset -> committed.put(partition, offset));
    }
    return committed;
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> committed(Set<TopicPartition> partitions) {
    return committed(partitions, Duration.ZERO);
  }

  @Override
  public Map<TopicPartition, Long> endOffsets(
      Collection<TopicPartition> partitions, Duration timeout) {
    return partitions.stream()
        .collect(Collectors.toMap(each -> each, each -> kafka.log(each).stableEnd()));
  }

  @Override
  public Map<TopicPartition, Long> beginningOffsets(
      Collection<TopicPartition> partitions, Duration timeout) {
    return partitions.stream()
        .collect(Collectors.toMap(each -> each, each -> kafka.log(each).start()));
  }
}
