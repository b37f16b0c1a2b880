package dev.millrace.simulation.kafka;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The brokers: logs, the transaction coordinator and the group's offsets.
 *
 * <p>As in Kafka, a transaction is decided at one moment, but its markers reach its partitions and
 * the group's offsets one by one, later and in any order. A coordinator that restarts in between
 * can skip some for good. It remembers only the last transaction of each id.
 */
public final class SimulatedKafka {
  /** A marker that is on its way to a log or, if that is null, to the group's offsets. */
  record Marker(KafkaTransaction transaction, @Nullable PartitionLog log) {}

  private final LongSupplier clock;
  private final SplittableRandom random;
  private final long timeoutMillis;
  private final Map<TopicPartition, PartitionLog> logs = new HashMap<>();
  private final Map<String, Integer> partitionCounts = new HashMap<>();
  private final Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
  private final Set<KafkaTransaction> withPendingOffsets = new LinkedHashSet<>();
  private final Map<String, ProducerSession> sessions = new LinkedHashMap<>();
  private final Map<String, KafkaTransaction> lastEnded = new LinkedHashMap<>();
  private final List<Marker> markers = new ArrayList<>();
  private final Consumer<ConsumerRecord<byte[], byte[]>> onCommit;

  /** The listener gets the records of each transaction at the moment at which it commits. */
  public SimulatedKafka(
      LongSupplier clock,
      SplittableRandom random,
      Duration transactionTimeout,
      Consumer<ConsumerRecord<byte[], byte[]>> onCommit) {
    this.clock = clock;
    this.random = random;
    this.timeoutMillis = transactionTimeout.toMillis();
    this.onCommit = onCommit;
  }

  public void createTopic(String topic, int partitions, long firstOffset) {
    partitionCounts.put(topic, partitions);
    for (int number = 0; number < partitions; number++) {
      TopicPartition partition = new TopicPartition(topic, number);
      logs.put(partition, new PartitionLog(partition, firstOffset));
    }
  }

  public PartitionLog log(TopicPartition partition) {
    return requireNonNull(logs.get(partition), partition::toString);
  }

  /** Appends a record outside any transaction, as the application's users do. */
  public void append(ProducerRecord<byte[], byte[]> record) {
    logFor(record).append(record, now(), null);
  }

  PartitionLog logFor(ProducerRecord<byte[], byte[]> record) {
    int count = requireNonNull(partitionCounts.get(record.topic()), record.topic());
    int number = record.partition() == null ? random.nextInt(count) : record.partition();
    return log(new TopicPartition(record.topic(), number));
  }

  /**
   * Does what {@code initTransactions} does: it fences the last producer of this id, and forgets
   * how its last transaction ended. A repair can then only take that for an abort.
   *
   * @param beforeMarkers is run when that transaction is decided
   */
  public ProducerSession initTransactions(String transactionalId, Runnable beforeMarkers) {
    fence(transactionalId, beforeMarkers);
    KafkaTransaction forgotten = lastEnded.get(transactionalId);
    if (forgotten != null && !forgotten.lostMarkers.isEmpty()) {
      forgotten.committed = false;
    }
    ProducerSession session = new ProducerSession(this, transactionalId);
    sessions.put(transactionalId, session);
    return session;
  }

  /** Ends what the producer of this id has open, and refuses all that it sends from now on. */
  public void fence(String transactionalId) {
    fence(transactionalId, () -> {});
  }

  /** Fences a producer, and runs the action before the markers are written. */
  public void fence(String transactionalId, Runnable beforeMarkers) {
    ProducerSession last = sessions.remove(transactionalId);
    if (last != null) {
      last.fence(random.nextBoolean());
      beforeMarkers.run();
      last.awaitMarkers();
    }
  }

  /**
   * Returns the group's committed offset.
   *
   * @throws TimeoutException while a transaction that would change it has no marker
   */
  public Optional<OffsetAndMetadata> committedOffset(TopicPartition partition) {
    if (withPendingOffsets.stream().anyMatch(each -> each.offsets.containsKey(partition))) {
      throw new TimeoutException("The offset of " + partition + " is not stable.");
    }
    return Optional.ofNullable(offsets.get(partition));
  }

  /** Sets or deletes one of the group's offsets, as an admin client does. */
  public void moveOffset(TopicPartition partition, Optional<OffsetAndMetadata> offset) {
    offsets.compute(partition, (unused, old) -> offset.orElse(null));
  }

  void addOffsets(KafkaTransaction transaction, Map<TopicPartition, OffsetAndMetadata> added) {
    transaction.offsets.putAll(added);
    withPendingOffsets.add(transaction);
  }

  void decide(KafkaTransaction transaction, boolean commit) {
    transaction.committed = commit;
    lastEnded.put(transaction.transactionalId, transaction);
    transaction.logs.forEach(log -> markers.add(new Marker(transaction, log)));
    transaction.markersDue = transaction.logs.size();
    if (!transaction.offsets.isEmpty()) {
      markers.add(new Marker(transaction, null));
      transaction.markersDue++;
    }
    if (commit && !transaction.partlyCommitted) {
      transaction.records.forEach(onCommit);
    }
  }

  /** Does what a restarted broker does with a commit that only its own log has. */
  void commitPartly(KafkaTransaction transaction) {
    List<PartitionLog> reached =
        transaction.logs.stream().filter(log -> random.nextBoolean()).toList();
    if (!reached.isEmpty()) {
      transaction.committed = true;
      transaction.partlyCommitted = true;
      reached.forEach(log -> log.mark(transaction));
      transaction.records.forEach(onCommit);
    }
  }

  /** Does what the module {@code control} does before it lets a transaction be aborted. */
  public void completeUnrecordedCommit(String transactionalId) {
    Optional.ofNullable(sessions.get(transactionalId))
        .ifPresent(ProducerSession::completeUnrecordedCommit);
  }

  void awaitMarkers(KafkaTransaction transaction) {
    if (transaction.markersDue > 0) {
      writeMarkers(marker -> marker.transaction == transaction);
    }
  }

  /** Writes some of the markers that are due, and aborts the transactions that have timed out. */
  public void step() {
    writeMarkers(marker -> random.nextInt(3) == 0);
    sessions.values().forEach(session -> session.step(now() - timeoutMillis));
  }

  private void writeMarkers(Predicate<Marker> chosen) {
    for (Iterator<Marker> due = markers.iterator(); due.hasNext(); ) {
      Marker marker = due.next();
      if (chosen.test(marker)) {
        due.remove();
        marker.transaction.markersDue--;
        write(marker);
      }
    }
  }

  private void write(Marker marker) {
    if (marker.log != null) {
      marker.log.mark(marker.transaction);
      return;
    }
    for (KafkaTransaction pending : List.copyOf(withPendingOffsets)) {
      if (pending.transactionalId.equals(marker.transaction.transactionalId)) {
        withPendingOffsets.remove(pending);
        offsets.putAll(marker.transaction.committed ? pending.offsets : Map.of());
      }
    }
  }

  /** Skips about half of the markers that are due, as a coordinator does whose broker restarts. */
  public void loseMarkers() {
    for (Marker marker : List.copyOf(markers)) {
      if (random.nextBoolean()) {
        markers.remove(marker);
        marker.transaction.markersDue--;
        marker.transaction.lostMarkers.add(marker);
      }
    }
  }

  /** Does what the module {@code control} does: it writes what the id's last transaction lacks. */
  public void repairMarkers(String transactionalId) {
    KafkaTransaction last = lastEnded.get(transactionalId);
    if (last != null) {
      awaitMarkers(last);
      last.lostMarkers.forEach(this::write);
      last.lostMarkers.clear();
    }
  }

  /** Repairs the markers of producers that have no transaction open, since they may be dead. */
  public void repairMarkersOfIdleProducers() {
    for (String id : lastEnded.keySet()) {
      if (!sessions.containsKey(id) || !sessions.get(id).isOpen()) {
        repairMarkers(id);
      }
    }
  }

  /** Returns the committed values in all partitions of a topic. */
  public List<byte[]> readCommitted(String topic) {
    return IntStream.range(0, partitionCounts.get(topic))
        .mapToObj(number -> log(new TopicPartition(topic, number)))
        .flatMap(log -> log.read(log.start(), log.end()).records().stream())
        .map(ConsumerRecord::value)
        .toList();
  }

  /** Returns whether no transaction is open or lacks a marker. */
  public boolean isQuiet() {
    return markers.isEmpty()
        && lastEnded.values().stream().allMatch(last -> last.lostMarkers.isEmpty())
        && sessions.values().stream().noneMatch(ProducerSession::isOpen);
  }

  long now() {
    return clock.getAsLong();
  }
}
