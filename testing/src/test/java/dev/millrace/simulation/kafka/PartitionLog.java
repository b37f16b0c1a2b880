package dev.millrace.simulation.kafka;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** One partition, as a consumer of committed records sees it. A marker takes up an offset. */
public final class PartitionLog {
  /** A record with the transaction that wrote it, if any. A marker has no record. */
  private record Entry(
      @Nullable ConsumerRecord<byte[], byte[]> record, @Nullable KafkaTransaction transaction) {}

  /** Some committed records, and the offset at which reading goes on. */
  public record Fetch(List<ConsumerRecord<byte[], byte[]>> records, long next) {}

  private final TopicPartition partition;
  private final long base;
  private long start;
  private long servedEnd = Long.MAX_VALUE;
  private final List<Entry> entries = new ArrayList<>();

  /** The first offset of each transaction that has no marker here yet, oldest first. */
  private final Map<KafkaTransaction, Long> unmarked = new LinkedHashMap<>();

  private final Set<KafkaTransaction> aborted = new HashSet<>();

  /** The first offset of each leader epoch. */
  private final NavigableMap<Integer, Long> epochStarts = new TreeMap<>();

  PartitionLog(TopicPartition partition, long start) {
    this.partition = partition;
    this.base = start;
    this.start = start;
    epochStarts.put(0, start);
  }

  /** Does what retention does. */
  public void deleteBefore(long offset) {
    start = offset;
  }

  /** Makes fetches stop at this offset, as if they were slow. The lag still counts the rest. */
  public void serveBefore(long offset) {
    servedEnd = offset;
  }

  /** Returns the offset up to which a fetch can read now. */
  long servedEnd() {
    return Math.min(servedEnd, stableEnd());
  }

  /** Returns the size of the value at an offset, which is 0 for a marker. */
  public long bytesAt(long offset) {
    ConsumerRecord<byte[], byte[]> record = entries.get((int) (offset - base)).record;
    return record == null || record.value() == null ? 0 : record.value().length;
  }

  /** Elects a leader that lacks all from this offset on. No transaction may have written here. */
  public void cutAt(long offset) {
    entries.subList((int) (offset - base), entries.size()).clear();
    int epoch = epochStarts.lastKey() + 1;
    epochStarts.values().removeIf(first -> first >= offset);
    epochStarts.put(epoch, offset);
  }

  /**
   * Returns where the log parts from the one that a reader at this position has seen, if it does.
   */
  Optional<OffsetAndMetadata> divergence(OffsetAndMetadata position) {
    Integer epoch = position.leaderEpoch().orElse(null);
    Map.Entry<Integer, Long> later = epoch == null ? null : epochStarts.higherEntry(epoch);
    if (later == null || later.getValue() >= position.offset()) {
      return Optional.empty();
    }
    Integer shared = Objects.requireNonNullElse(epochStarts.floorKey(epoch), epoch);
    return Optional.of(new OffsetAndMetadata(later.getValue(), Optional.of(shared), ""));
  }

  /** Returns the position of a reader that has just passed the offset before this one. */
  OffsetAndMetadata positionAt(long next) {
    Optional<Integer> epoch =
        epochStarts.descendingMap().entrySet().stream()
            .filter(each -> each.getValue() < next)
            .map(Map.Entry::getKey)
            .findFirst();
    return new OffsetAndMetadata(next, epoch, "");
  }

  public long start() {
    return start;
  }

  public long end() {
    return base + entries.size();
  }

  /**
   * Returns the last stable offset. An open transaction hides all that follows its first record.
   */
  public long stableEnd() {
    return unmarked.isEmpty() ? end() : unmarked.values().iterator().next();
  }

  ConsumerRecord<byte[], byte[]> append(
      ProducerRecord<byte[], byte[]> sent, long nowMillis, @Nullable KafkaTransaction transaction) {
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>(
            partition.topic(),
            partition.partition(),
            end(),
            sent.timestamp() == null ? nowMillis : sent.timestamp(),
            TimestampType.CREATE_TIME,
            ConsumerRecord.NULL_SIZE,
            ConsumerRecord.NULL_SIZE,
            sent.key(),
            sent.value(),
            sent.headers(),
            Optional.of(epochStarts.lastKey()));
    if (transaction != null) {
      unmarked.putIfAbsent(transaction, end());
    }
    entries.add(new Entry(record, transaction));
    return record;
  }

  /**
   * A marker names only a producer, so it also ends that one's earlier transactions that lack one.
   */
  void mark(KafkaTransaction ended) {
    for (KafkaTransaction open : List.copyOf(unmarked.keySet())) {
      if (open.transactionalId.equals(ended.transactionalId)) {
        unmarked.remove(open);
        if (!ended.committed) {
          aborted.add(open);
        }
      }
    }
    entries.add(new Entry(null, ended));
  }

  /** Reads over at most this many offsets. */
  public Fetch read(long from, long offsets) {
    long next = Math.max(from, Math.min(servedEnd(), from + offsets));
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (long offset = from; offset < next; offset++) {
      Entry entry = entries.get((int) (offset - base));
      if (entry.record != null && !aborted.contains(entry.transaction)) {
        records.add(entry.record);
      }
    }
    return new Fetch(records, next);
  }
}
