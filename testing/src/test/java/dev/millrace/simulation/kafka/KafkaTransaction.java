package dev.millrace.simulation.kafka;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** What the transaction coordinator knows of one transaction. */
final class KafkaTransaction {
  final String transactionalId;
  final long beganMillis;
  final List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
  final Map<TopicPartition, OffsetAndMetadata> offsets = new LinkedHashMap<>();
  final Set<PartitionLog> logs = new LinkedHashSet<>();
  boolean committed;

  /** Some partitions have its commit marker, although the coordinator calls it open. */
  boolean partlyCommitted;

  /** The coordinator has skipped these markers, and believes that it has written them. */
  final List<SimulatedKafka.Marker> lostMarkers = new ArrayList<>();

  /** It has ended when this is 0 again. Until then, its producer cannot begin another. */
  int markersDue;

  KafkaTransaction(String transactionalId, long beganMillis) {
    this.transactionalId = transactionalId;
    this.beganMillis = beganMillis;
  }
}
