package dev.millrace.internal.snapshot;

import dev.millrace.internal.control.Claim;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.rewrite.Brokers;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Describes a snapshot: all of it but its records. The names of the components are the fields of
 * its JSON, and must not change.
 *
 * @param takenAt the time of the cut, in epoch milliseconds
 * @param manifest as the control topic holds it
 * @param inputs where each partition of an input goes on, if the application has a position there
 * @param samples the last record that was read of each, by which a restore knows the same input
 * @param frames where each partition of a shuffle goes on. Records before that do not count.
 * @param bytes the length of the file of records
 * @param sha256 that file's digest, in hex
 */
@SuppressWarnings("ArrayRecordComponent") // Snapshots are never compared.
public record Snapshot(
    String applicationId,
    long takenAt,
    byte[] manifest,
    boolean draining,
    List<TaskProgress> progress,
    List<Claim.Offset> inputs,
    List<Sample> samples,
    List<Claim.Offset> frames,
    long bytes,
    String sha256) {

  /** One record of an input, with the CRC-32C of its key and value. */
  public record Sample(String topic, int partition, long offset, long crc) {
    static Sample of(ConsumerRecord<byte[], byte[]> record) {
      CRC32C crc = new CRC32C();
      Stream.of(record.key(), record.value()).filter(Objects::nonNull).forEach(crc::update);
      return new Sample(record.topic(), record.partition(), record.offset(), crc.getValue());
    }

    /** Returns the last committed record in each of the ranges that has one. */
    static List<Sample> lastIn(
        Brokers brokers, Map<TopicPartition, Long> from, Map<TopicPartition, Long> to) {
      Map<TopicPartition, Sample> found = new HashMap<>();
      brokers.read(
          from,
          to,
          record -> found.put(new TopicPartition(record.topic(), record.partition()), of(record)));
      return found.values().stream()
          .sorted(Comparator.comparing(Sample::topic).thenComparing(Sample::partition))
          .toList();
    }

    TopicPartition topicPartition() {
      return new TopicPartition(topic, partition);
    }
  }
}
