package dev.millrace.internal.cli.inspect;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.control.Manifest;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.LogDirDescription;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.jspecify.annotations.Nullable;

/**
 * Asks the brokers for the lag and the size of topics. A figure is null if a part of it is not to
 * be had, because a topic is gone, a partition has no leader, or a right is missing.
 */
final class TopicFigures {
  private final Map<String, TopicDescription> topics;
  private final Map<TopicPartition, Long> lags = new HashMap<>();
  private final Map<TopicPartition, Long> sizes = new HashMap<>();

  TopicFigures(Cluster cluster, Standing standing) {
    List<String> inputs = standing.stages().stream().flatMap(s -> s.inputs().stream()).toList();
    this.topics = new HashMap<>(cluster.describe(standing.manifest().topics()));
    topics.putAll(cluster.describe(standing.manifest().inputPartitions().keySet()));
    measureLags(cluster, standing, partitions(inputs));
    measureSizes(cluster);
  }

  boolean exists(String topic) {
    return topics.containsKey(topic);
  }

  /** Returns how many offsets lie between the group's and the last stable ones. */
  @Nullable Long lag(List<String> names) {
    return sum(names, lags);
  }

  /** Returns the bytes on disk of the largest replica of each partition. */
  @Nullable Long bytes(String name) {
    return sum(List.of(name), sizes);
  }

  private @Nullable Long sum(List<String> names, Map<TopicPartition, Long> figures) {
    Set<TopicPartition> partitions = partitions(names);
    return topics.keySet().containsAll(names) && figures.keySet().containsAll(partitions)
        ? partitions.stream().mapToLong(each -> figures.getOrDefault(each, 0L)).sum()
        : null;
  }

  private Set<TopicPartition> partitions(Collection<String> names) {
    return names.stream()
        .map(topics::get)
        .filter(Objects::nonNull)
        .flatMap(t -> t.partitions().stream().map(p -> new TopicPartition(t.name(), p.partition())))
        .collect(Collectors.toSet());
  }

  private void measureLags(Cluster cluster, Standing standing, Set<TopicPartition> partitions) {
    Map<TopicPartition, OffsetAndMetadata> committed =
        Cluster.await(
            cluster
                .admin()
                .listConsumerGroupOffsets(standing.id())
                .partitionsToOffsetAndMetadata());
    ListOffsetsResult firsts = offsets(cluster, partitions, OffsetSpec.earliest());
    ListOffsetsResult ends = offsets(cluster, partitions, OffsetSpec.latest());
    for (TopicPartition partition : partitions) {
      OffsetAndMetadata offset = committed.get(partition);
      long next = offset == null ? start(standing.manifest(), partition) : offset.offset();
      var first = Cluster.awaitUnless(ApiException.class, firsts.partitionResult(partition));
      var end = Cluster.awaitUnless(ApiException.class, ends.partitionResult(partition));
      if (first.isPresent() && end.isPresent()) {
        lags.put(partition, Math.max(0, end.get().offset() - Math.max(next, first.get().offset())));
      }
    }
  }

  private static ListOffsetsResult offsets(
      Cluster cluster, Set<TopicPartition> partitions, OffsetSpec which) {
    return cluster
        .admin()
        .listOffsets(
            partitions.stream().collect(Collectors.toMap(each -> each, unused -> which)),
            new ListOffsetsOptions(IsolationLevel.READ_COMMITTED));
  }

  private static long start(Manifest manifest, TopicPartition partition) {
    return manifest.reads().reads().values().stream()
        .map(ranges -> ranges.get(partition.topic()))
        .filter(range -> range != null && partition.partition() < range.starts().size())
        .mapToLong(range -> range.starts().get(partition.partition()))
        .min()
        .orElse(0);
  }

  private void measureSizes(Cluster cluster) {
    List<Integer> brokers = cluster.brokers().stream().map(Node::id).toList();
    for (KafkaFuture<Map<String, LogDirDescription>> answer :
        cluster.admin().describeLogDirs(brokers).descriptions().values()) {
      for (LogDirDescription directory :
          Cluster.awaitUnless(ApiException.class, answer).orElse(Map.of()).values()) {
        directory.replicaInfos().forEach((each, info) -> sizes.merge(each, info.size(), Math::max));
      }
    }
  }
}
