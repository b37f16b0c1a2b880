package dev.millrace.simulation.kafka;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.jspecify.annotations.Nullable;

/** One epoch of a transactional id, as the brokers see it. Each method is one request. */
public final class ProducerSession {
  private static final long NEVER = Long.MAX_VALUE;

  private final SimulatedKafka kafka;
  private final String transactionalId;
  private @Nullable KafkaTransaction open;
  private @Nullable KafkaTransaction last;
  private long lateCommitMillis = NEVER;
  private boolean fenced;

  ProducerSession(SimulatedKafka kafka, String transactionalId) {
    this.transactionalId = transactionalId;
    this.kafka = kafka;
  }

  /** Appends a record, and returns its offset. */
  public long produce(ProducerRecord<byte[], byte[]> record) {
    KafkaTransaction transaction = transaction();
    PartitionLog log = kafka.logFor(record);
    ConsumerRecord<byte[], byte[]> appended = log.append(record, kafka.now(), transaction);
    transaction.logs.add(log);
    transaction.records.add(appended);
    return appended.offset();
  }

  public void addOffsets(Map<TopicPartition, OffsetAndMetadata> offsets) {
    kafka.addOffsets(transaction(), offsets);
  }

  public void commit() {
    checkEpoch();
    end(true);
  }

  /** Sends a commit that the network holds up. It takes effect unless a fence comes first. */
  public void commitLate(long delayMillis) {
    lateCommitMillis = kafka.now() + delayMillis;
  }

  /** Sends a commit whose coordinator is killed before another broker has a copy of it. */
  public void commitUnrecorded() {
    checkEpoch();
    if (open != null) {
      kafka.commitPartly(open);
    }
  }

  void completeUnrecordedCommit() {
    if (open != null && open.partlyCommitted) {
      end(true);
    }
  }

  /** Kafka Streams ignores the refusal of an abort, since the fence has aborted already. */
  public void abort() {
    end(false);
  }

  private KafkaTransaction transaction() {
    checkEpoch();
    if (open == null) {
      if (last != null) {
        kafka.awaitMarkers(last);
      }
      open = new KafkaTransaction(transactionalId, kafka.now());
    }
    return open;
  }

  private void checkEpoch() {
    if (fenced) {
      throw new ProducerFencedException("The producer has been fenced.");
    }
  }

  private void end(boolean commit) {
    lateCommitMillis = NEVER;
    if (open != null) {
      last = open;
      open = null;
      kafka.decide(last, commit);
    }
  }

  /** Ends what is open. A commit that is on its way may get there first. */
  void fence(boolean lateCommitWins) {
    fenced = true;
    end(lateCommitWins && lateCommitMillis != NEVER);
  }

  void awaitMarkers() {
    if (last != null) {
      kafka.awaitMarkers(last);
    }
  }

  void step(long timedOutIfBefore) {
    if (kafka.now() >= lateCommitMillis) {
      end(true);
    } else if (open != null && open.beganMillis < timedOutIfBefore) {
      // The guarantee holds only if some instance looks at the transaction before its timeout.
      completeUnrecordedCommit();
      fence(false);
      awaitMarkers();
    }
  }

  boolean isOpen() {
    return open != null;
  }
}
