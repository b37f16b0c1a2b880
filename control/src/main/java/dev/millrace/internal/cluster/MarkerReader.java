package dev.millrace.internal.cluster;

import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.Records;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.FetchResponse;

/**
 * Reads transaction markers from a partition's log. A leader tells that a producer's transaction
 * has ended there, but not how, and a consumer never shows a marker.
 */
record MarkerReader(Cluster cluster, TopicPartition partition, Node leader) {
  /** Later versions name a topic by its id. */
  private static final short FETCH_VERSION = 12;

  private static final int FETCH_BYTES = 1 << 20;
  private static final int MOST_FETCHES = 32;
  private static final int OFFSETS_TO_LOOK_BACK = 32;

  /** Returns the type of the marker that the producer's state ends in, if that can be read. */
  Optional<ControlRecordType> last(ProducerState producer) {
    return scan(producer, 0, new HashSet<>());
  }

  /**
   * Returns the types of that marker and of those with the same epoch shortly before it. There are
   * none if the last one cannot be read.
   */
  Set<ControlRecordType> ofLastEpoch(ProducerState producer) {
    Set<ControlRecordType> types = new HashSet<>();
    return scan(producer, OFFSETS_TO_LOOK_BACK, types).isPresent() ? types : Set.of();
  }

  private Optional<ControlRecordType> scan(
      ProducerState producer, int lookBack, Set<ControlRecordType> seen) {
    long nearby = offset(OffsetSpec.forTimestamp(producer.lastTimestamp()));
    if (nearby < 0) {
      return Optional.empty();
    }
    long next = Math.max(offset(OffsetSpec.earliest()), nearby - lookBack);
    for (int fetches = 0; fetches < MOST_FETCHES; fetches++) {
      long from = next;
      for (RecordBatch batch : fetch(from).batches()) {
        next = batch.nextOffset();
        if (isMarkerOf(producer, batch)) {
          ControlRecordType type = ControlRecordType.parse(batch.iterator().next().key());
          seen.add(type);
          if (batch.maxTimestamp() >= producer.lastTimestamp()) {
            return Optional.of(type);
          }
        }
      }
      if (next == from) {
        break;
      }
    }
    return Optional.empty();
  }

  /** Compaction can leave a marker's batch empty. */
  private static boolean isMarkerOf(ProducerState producer, RecordBatch batch) {
    return batch.isControlBatch()
        && batch.producerId() == producer.producerId()
        && batch.producerEpoch() == producer.producerEpoch()
        && batch.iterator().hasNext();
  }

  private long offset(OffsetSpec which) {
    ListOffsetsOptions options =
        new ListOffsetsOptions().timeoutMs(WrittenPartitions.TIMEOUT_MILLIS);
    return Cluster.await(
            cluster
                .admin()
                .listOffsets(Map.of(partition, which), options)
                .partitionResult(partition))
        .offset();
  }

  private Records fetch(long offset) {
    FetchRequest.PartitionData wanted =
        new FetchRequest.PartitionData(
            Uuid.ZERO_UUID,
            offset,
            FetchRequest.INVALID_LOG_START_OFFSET,
            FETCH_BYTES,
            Optional.empty());
    FetchRequest.Builder request =
        FetchRequest.Builder.forConsumer(FETCH_VERSION, 0, 0, Map.of(partition, wanted));
    FetchResponse answer;
    try {
      answer = (FetchResponse) cluster.requests().send(leader, request);
    } catch (OffsetOutOfRangeException e) {
      return MemoryRecords.EMPTY; // The records have just been deleted.
    }
    // A broker answers a client that is over its quota with no partition.
    return answer.data().responses().stream()
        .flatMap(topic -> topic.partitions().stream())
        .map(FetchResponse::recordsOrFail)
        .findFirst()
        .orElse(MemoryRecords.EMPTY);
  }
}
