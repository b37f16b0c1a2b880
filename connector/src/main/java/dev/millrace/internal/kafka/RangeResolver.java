package dev.millrace.internal.kafka;

import static java.util.Objects.requireNonNull;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.input.ReadRanges.TopicRange;
import dev.millrace.internal.io.InputOffsets;
import dev.millrace.internal.io.UnreadOffset;
import dev.millrace.internal.kafka.records.CaughtUpTime;
import dev.millrace.internal.kafka.records.NativeRead;
import dev.millrace.internal.kafka.records.OffsetReset;
import dev.millrace.internal.kafka.records.StopTime;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsResult;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the cluster where one read starts and stops. */
final class RangeResolver {
  private static final Logger LOG = LoggerFactory.getLogger(RangeResolver.class);

  private final Cluster cluster;
  private final NativeRead read;
  private final MillraceOptions options;
  private final String name;

  RangeResolver(Cluster cluster, NativeRead read, MillraceOptions options) {
    this.cluster = cluster;
    this.read = read;
    this.options = options;
    this.name = read.step().name();
  }

  Map<String, TopicRange> resolve(Map<String, TopicRange> before) {
    Map<String, TopicRange> ranges = new TreeMap<>();
    // A topic that a pattern matches only now is like a new partition: all of it is unread.
    boolean grown = !before.isEmpty() && read.pattern().isPresent();
    Instant given = read.startTime();
    Long startTime = given == null ? null : given.getMillis();
    for (String topic : read.topics()) {
      TopicDescription description = describe(topic);
      String id = description.topicId().toString();
      List<TopicPartition> partitions =
          IntStream.range(0, description.partitions().size())
              .mapToObj(p -> new TopicPartition(topic, p))
              .toList();
      requireNamedPartitions(topic, partitions.size());
      TopicRange old = before.get(topic);
      if (CaughtUpTime.isOf(read.spec())) {
        checkTable(topic, old == null ? partitions : List.of());
      }
      if (old != null && startTime != null && !startTime.equals(old.startTime())) {
        LOG.info(
            "'{}' goes on where it stopped in {}: withStartReadTime counts only when a read first meets a topic.",
            name,
            topic);
      }
      if (EmptyTopic.is(topic)) {
        boolean stopped = before.values().stream().anyMatch(range -> !range.stops().isEmpty());
        List<Long> stops = stopped ? Collections.nCopies(partitions.size(), 0L) : stops(partitions);
        ranges.put(topic, new TopicRange(id, List.of(), null, stops));
      } else if (old == null) {
        ranges.put(
            topic,
            grown
                ? new TopicRange(id, List.of(), null, stops(partitions))
                : new TopicRange(id, starts(partitions), startTime, stops(partitions)));
      } else if (!old.topicId().equals(id)) {
        if (!Objects.requireNonNullElse(options.getAcceptTopicIds(), List.of()).contains(id)) {
          throw ReadRanges.topicRecreated(topic, id);
        }
        if (!options.getCheckUpgrade() && options.getPrintSetup() == null) {
          rewind(partitions);
        }
        ranges.put(topic, new TopicRange(id, List.of(), null, stops(partitions)));
      } else if (old.stops().isEmpty()) {
        ranges.put(
            topic,
            new TopicRange(
                id,
                old.starts(),
                old.startTime(),
                options.getStopAtEnd() ? stops(partitions) : List.of()));
      } else {
        LOG.info("'{}' stops at the offsets of {} that an earlier start fixed.", name, topic);
        ranges.put(topic, old);
      }
    }
    return ranges;
  }

  private void requireNamedPartitions(String topic, int count) {
    for (TopicPartition named : read.inputs().partitions()) {
      if (named.topic().equals(topic) && (named.partition() < 0 || named.partition() >= count)) {
        throw new IllegalStateException(
            "'%s' names partition %d of topic '%s', which has %d. Correct withTopicPartitions."
                .formatted(name, named.partition(), topic, count));
      }
    }
  }

  /**
   * Moves the application's offsets to the start of a topic that was made again. The offsets
   * committed for the old topic can outlive it, and would skip the first records of the new one.
   */
  private void rewind(List<TopicPartition> partitions) {
    String group = requireNonNull(options.getApplicationId());
    Map<TopicPartition, OffsetAndMetadata> first = new HashMap<>();
    cluster
        .offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED)
        .forEach((partition, offset) -> first.put(partition, new OffsetAndMetadata(offset)));
    try {
      Cluster.await(cluster.admin().alterConsumerGroupOffsets(group, first).all());
    } catch (UnknownMemberIdException e) {
      throw new IllegalStateException(
          "--acceptTopicIds needs every instance of '%s' stopped. Stop them, and start again."
              .formatted(group),
          e);
    }
  }

  /**
   * Refuses a live table that could not read its topic from the start, and warns if retention
   * deletes from the topic. {@code unread} has the partitions that the table has yet to start on.
   */
  private void checkTable(String topic, List<TopicPartition> unread) {
    if (!unread.isEmpty()
        && !committed(requireNonNull(options.getApplicationId()), unread).isEmpty()) {
      throw new IllegalStateException(
          ("The LiveTable '%s' is new, but the application has already read topic %s and cannot go"
                  + " back to its start. Use a copy of the topic, or another --applicationId.")
              .formatted(name, topic));
    }
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    Cluster.awaitUnless(
            ApiException.class, cluster.admin().describeConfigs(List.of(resource)).all())
        .map(configs -> configs.get(resource))
        .map(config -> config.get(TopicConfig.CLEANUP_POLICY_CONFIG))
        .map(ConfigEntry::value)
        .filter(policy -> policy.contains(TopicConfig.CLEANUP_POLICY_DELETE))
        .ifPresent(
            policy ->
                LOG.warn(
                    "Topic {} has cleanup.policy={}, so the LiveTable '{}' lacks any key that"
                        + " retention deleted before it was read. Set cleanup.policy=compact.",
                    topic,
                    policy,
                    name));
  }

  private TopicDescription describe(String topic) {
    TopicDescription description = cluster.describe(List.of(topic)).get(topic);
    if (description == null) {
      throw new IllegalStateException(
          "'%s' reads topic '%s', which does not exist at %s. Create it, or correct the name."
              .formatted(name, topic, cluster.address()));
    }
    return description;
  }

  /**
   * Returns each partition's first offset. Like KafkaIO, it tries the start time, then the offsets
   * of the read's group, then {@code auto.offset.reset}.
   */
  private List<Long> starts(List<TopicPartition> all) {
    List<TopicPartition> partitions = all.stream().filter(read.inputs()::takes).toList();
    Instant startTime = read.spec().getStartReadTime();
    Object group = read.step().config().get("group.id");
    Map<TopicPartition, Long> own =
        committed(requireNonNull(options.getApplicationId()), partitions);
    Map<TopicPartition, Long> starts = new HashMap<>();
    if (startTime != null) {
      starts.putAll(firstAtOrAfter(startTime, partitions, IsolationLevel.READ_COMMITTED));
    } else {
      if (group != null) {
        starts.putAll(committed(group.toString(), partitions));
        starts.keySet().removeAll(own.keySet());
        requirePresent(starts, group.toString());
      }
      starts.putAll(own);
      starts.putAll(reset(partitions.stream().filter(p -> !starts.containsKey(p)).toList()));
    }
    if (!own.isEmpty()) {
      LOG.warn(
          "'{}' takes nothing before {}, which the application's group has already committed.",
          name,
          own);
    }
    return all.stream().map(p -> starts.getOrDefault(p, InputOffsets.BEGINNING)).toList();
  }

  private Map<TopicPartition, Long> reset(List<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return Map.of();
    }
    OffsetReset reset = OffsetReset.of(read.step());
    return switch (reset.strategy()) {
      case EARLIEST ->
          partitions.stream().collect(Collectors.toMap(p -> p, p -> InputOffsets.BEGINNING));
      case LATEST -> {
        LOG.info("'{}' starts at the end of {}, as auto.offset.reset is latest.", name, partitions);
        yield cluster.offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
      }
      case BY_DURATION ->
          firstAtOrAfter(
              Instant.ofEpochMilli(reset.startMillis()), partitions, IsolationLevel.READ_COMMITTED);
      case NONE -> throw reset.noOffset(partitions);
    };
  }

  private void requirePresent(Map<TopicPartition, Long> starts, String group) {
    Map<TopicPartition, Long> first =
        cluster.offsets(starts.keySet(), OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
    Map<TopicPartition, Long> end =
        cluster.offsets(starts.keySet(), OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    starts.forEach(
        (partition, offset) -> {
          if ((offset < requireNonNull(first.get(partition)) && !options.getSkipInputGaps())
              || offset > requireNonNull(end.get(partition))) {
            throw new IllegalStateException(
                ("'%s' should go on from offset %d of %s, where group %s stopped, but that offset is"
                        + " gone: the partition has %d to %d. To accept the gap, move the group with"
                        + " kafka-consumer-groups --reset-offsets.")
                    .formatted(
                        name, offset, partition, group, first.get(partition), end.get(partition)));
          }
        });
    if (!starts.isEmpty()) {
      LOG.info("'{}' goes on from the offsets of group {}: {}.", name, group, starts);
    }
  }

  /**
   * Returns the offset at which each partition stops, or an empty list. A stop time that is still
   * to come has no offsets yet, and the reader then ends by itself.
   */
  private List<Long> stops(List<TopicPartition> partitions) {
    Instant stopTime = read.spec().getStopReadTime();
    Map<TopicPartition, Long> stops;
    if (stopTime != null
        && (options.getStopAtEnd()
            || stopTime.plus(Duration.millis(StopTime.GRACE_MILLIS)).isBeforeNow())) {
      stops = firstAtOrAfter(stopTime, partitions, IsolationLevel.READ_UNCOMMITTED);
    } else if (options.getStopAtEnd()) {
      // The last stable offset would leave out committed records behind an open transaction.
      stops = cluster.offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
    } else {
      return List.of();
    }
    return partitions.stream().map(stops::get).toList();
  }

  /**
   * Returns each partition's first offset at or after the time, or its end if no record is that
   * recent. The end is asked for first, so that no record is lost between the two questions.
   */
  private Map<TopicPartition, Long> firstAtOrAfter(
      Instant time, List<TopicPartition> partitions, IsolationLevel level) {
    Map<TopicPartition, Long> found = cluster.offsets(partitions, OffsetSpec.latest(), level);
    // Negative times are the protocol's codes for other questions.
    cluster
        .offsets(partitions, OffsetSpec.forTimestamp(Math.max(0, time.getMillis())), level)
        .forEach(
            (partition, offset) -> {
              if (offset >= 0) {
                found.put(partition, offset);
              }
            });
    return found;
  }

  private Map<TopicPartition, Long> committed(String group, List<TopicPartition> partitions) {
    ListConsumerGroupOffsetsResult result =
        cluster
            .admin()
            .listConsumerGroupOffsets(
                Map.of(group, new ListConsumerGroupOffsetsSpec().topicPartitions(partitions)),
                new ListConsumerGroupOffsetsOptions().requireStable(true));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    Cluster.await(result.partitionsToOffsetAndMetadata())
        .forEach(
            (partition, committed) -> {
              if (committed != null && !UnreadOffset.is(committed)) {
                offsets.put(partition, committed.offset());
              }
            });
    return offsets;
  }
}
