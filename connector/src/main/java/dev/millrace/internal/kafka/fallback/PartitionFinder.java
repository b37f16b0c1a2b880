package dev.millrace.internal.kafka.fallback;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.binding.TopicPattern;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.internals.Topic;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds a shard's partitions, and where each starts and stops, by the rules of a native read. A
 * call that ends in Kafka's {@code TimeoutException} can be repeated.
 *
 * @param records a consumer that reads committed records, in the read's group
 * @param offsets a consumer whose end offsets lie past open transactions
 */
record PartitionFinder(
    FallbackSpec spec, Consumer<byte[], byte[]> records, Consumer<byte[], byte[]> offsets) {
  /** A lookup blocks a stream thread, so it must leave the transaction most of its time. */
  static final Duration TIMEOUT = Duration.ofSeconds(2);

  private static final Logger LOG = LoggerFactory.getLogger(PartitionFinder.class);

  /**
   * Returns how many shards a read gets. Each is given a partition if the topics are named, so that
   * the read ends when its partitions have.
   */
  static int shards(FallbackSpec spec) {
    if (spec.mostShards() == 1 || spec.inputs().pattern() != null) {
      return spec.mostShards();
    }
    Consumer<byte[], byte[]> consumer = spec.offsetConsumer();
    try {
      int widest = 1;
      for (String topic : spec.inputs().topics()) {
        widest = Math.max(widest, consumer.partitionsFor(topic, TIMEOUT).size());
      }
      return Math.min(widest, spec.mostShards());
    } catch (TimeoutException e) {
      return spec.mostShards();
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  void update(Shard shard) {
    List<TopicPartition> present = present(shard);
    forgetDeadLetterTopics(shard);
    forgetDeleted(shard, present);
    if (shard.hasStops) {
      return;
    }
    List<TopicPartition> added =
        present.stream().filter(p -> shard.owns(p) && !shard.partitions.containsKey(p)).toList();
    Instant startTime = shard.started ? null : spec.read().getStartReadTime();
    if (!added.isEmpty()) {
      Map<TopicPartition, Long> starts =
          shard.started ? offsets.beginningOffsets(added, TIMEOUT) : starts(added, startTime);
      for (TopicPartition partition : added) {
        Shard.Progress progress = new Shard.Progress();
        progress.next = requireNonNull(starts.get(partition));
        progress.begun = startTime == null && shard.startTime == Shard.NONE;
        shard.partitions.put(partition, progress);
      }
    }
    if (startTime != null) {
      shard.startTime = startTime.getMillis();
    }
    shard.started = true;
    if (spec.stopAtEnd()) {
      ends(shard.open()).forEach((partition, end) -> shard.of(partition).stop = end);
      shard.hasStops = true;
    }
  }

  Map<TopicPartition, Long> ends(List<TopicPartition> partitions) {
    return partitions.isEmpty() ? Map.of() : offsets.endOffsets(partitions, TIMEOUT);
  }

  /** Returns the partitions of all shards. */
  private List<TopicPartition> present(Shard shard) {
    List<PartitionInfo> found = new ArrayList<>();
    TopicPattern pattern = spec.inputs().pattern();
    if (pattern != null) {
      offsets
          .listTopics(TIMEOUT)
          .forEach(
              (topic, partitions) -> {
                if (!Topic.isInternal(topic) && pattern.matches(topic, spec.applicationId())) {
                  found.addAll(partitions);
                }
              });
      if (found.isEmpty() && !shard.started && !pattern.mayMatchNothing()) {
        throw pattern.unmatched(spec.name());
      }
    }
    for (String topic : spec.inputs().topics()) {
      List<PartitionInfo> partitions = offsets.partitionsFor(topic, TIMEOUT);
      if (partitions.isEmpty()) {
        throw new IllegalStateException(
            "%s reads topic '%s', which does not exist. Create it, or correct the name."
                .formatted(spec, topic));
      }
      found.addAll(partitions);
    }
    List<TopicPartition> present =
        found.stream().map(info -> new TopicPartition(info.topic(), info.partition())).toList();
    for (TopicPartition named : spec.inputs().partitions()) {
      if (!present.contains(named)) {
        throw new IllegalStateException(
            "%s names partition %s, which does not exist. Correct withTopicPartitions."
                .formatted(spec, named));
      }
    }
    return present.stream().filter(spec.inputs()::takes).toList();
  }

  /** An earlier start may have taken in a topic that only now holds dead letters. */
  private void forgetDeadLetterTopics(Shard shard) {
    TopicPattern pattern = spec.inputs().pattern();
    if (pattern != null) {
      shard.partitions.keySet().removeIf(at -> pattern.deadLetterTopics().contains(at.topic()));
    }
  }

  /** The list also lacks a topic that an ACL hides, for which the second question throws. */
  private void forgetDeleted(Shard shard, List<TopicPartition> present) {
    Set<String> missing = new TreeSet<>();
    shard.partitions.keySet().forEach(partition -> missing.add(partition.topic()));
    present.forEach(partition -> missing.remove(partition.topic()));
    for (String topic : missing) {
      if (offsets.partitionsFor(topic, TIMEOUT).isEmpty()) {
        LOG.warn("{} lets go of the deleted {}. Whatever was unread there is gone.", spec, topic);
        shard.partitions.keySet().removeIf(partition -> partition.topic().equals(topic));
      }
    }
  }

  /** Tries the start time, then the offsets of the read's group, then the reset. */
  private Map<TopicPartition, Long> starts(
      List<TopicPartition> partitions, @Nullable Instant startTime) {
    if (startTime != null) {
      return firstAtOrAfter(startTime.getMillis(), partitions);
    }
    Map<TopicPartition, Long> starts = new HashMap<>();
    if (spec.group() != null) {
      records
          .committed(Set.copyOf(partitions), TIMEOUT)
          .forEach(
              (partition, committed) -> {
                if (committed != null) {
                  starts.put(partition, committed.offset());
                }
              });
    }
    List<TopicPartition> rest = partitions.stream().filter(p -> !starts.containsKey(p)).toList();
    if (!rest.isEmpty()) {
      starts.putAll(
          switch (spec.reset().strategy()) {
            case EARLIEST -> records.beginningOffsets(rest, TIMEOUT);
            case LATEST -> records.endOffsets(rest, TIMEOUT);
            case BY_DURATION -> firstAtOrAfter(spec.reset().startMillis(), rest);
            case NONE -> throw spec.reset().noOffset(rest);
          });
    }
    return starts;
  }

  /** The end is asked for first, so that no record is lost between the two questions. */
  private Map<TopicPartition, Long> firstAtOrAfter(long millis, List<TopicPartition> partitions) {
    Map<TopicPartition, Long> found = new HashMap<>(records.endOffsets(partitions, TIMEOUT));
    Map<TopicPartition, Long> times =
        partitions.stream().collect(Collectors.toMap(p -> p, p -> Math.max(0, millis)));
    records
        .offsetsForTimes(times, TIMEOUT)
        .forEach(
            (partition, first) -> {
              if (first != null) {
                found.put(partition, first.offset());
              }
            });
    return found;
  }
}
