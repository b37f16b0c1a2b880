package dev.millrace.internal.cluster;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.DescribeProducersOptions;
import org.apache.kafka.clients.admin.DescribeProducersResult;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The partitions that an application's transactions write, and what their leaders know of its
 * producers. Topics that are gone, or that this client may not read, are left out. Thread-safe.
 */
final class WrittenPartitions {
  static final int TIMEOUT_MILLIS = 3_000;

  private static final Logger LOG = LoggerFactory.getLogger(WrittenPartitions.class);
  private static final String OFFSETS_TOPIC = "__consumer_offsets";

  private final Cluster cluster;
  private final String group;
  private final Set<String> topics = ConcurrentHashMap.newKeySet();
  private final Set<String> unreadable = ConcurrentHashMap.newKeySet();
  private volatile @Nullable TopicPartition offsets;

  WrittenPartitions(Cluster cluster, String group, Collection<String> topics) {
    this.cluster = cluster;
    this.group = group;
    this.topics.addAll(topics);
    this.topics.add(OFFSETS_TOPIC);
  }

  /**
   * Those of one transaction's partitions that can be asked about, with that of the group's
   * offsets. Their topics count from now on, since a record may name a topic that no step does.
   */
  Set<TopicPartition> ofTransaction(Set<TopicPartition> written) {
    written.forEach(partition -> topics.add(partition.topic()));
    Set<TopicPartition> all = new HashSet<>(written);
    Optional.ofNullable(offsets).ifPresent(all::add);
    all.removeIf(partition -> unreadable.contains(partition.topic()));
    return all;
  }

  /** Every partition, with its leader if it has one now. */
  Map<TopicPartition, Optional<Node>> leaders() {
    DescribeTopicsOptions options =
        new DescribeTopicsOptions().includeAuthorizedOperations(true).timeoutMs(TIMEOUT_MILLIS);
    List<String> asked = topics.stream().filter(topic -> !unreadable.contains(topic)).toList();
    Map<TopicPartition, Optional<Node>> leaders = new HashMap<>();
    cluster
        .admin()
        .describeTopics(asked, options)
        .topicNameValues()
        .forEach((name, answer) -> readable(name, answer).ifPresent(topic -> add(topic, leaders)));
    return leaders;
  }

  private Optional<TopicDescription> readable(String name, KafkaFuture<TopicDescription> answer) {
    try {
      TopicDescription topic = Cluster.await(answer);
      Set<AclOperation> allowed = topic.authorizedOperations();
      if (allowed == null || allowed.contains(AclOperation.READ)) {
        return Optional.of(topic);
      }
    } catch (UnknownTopicOrPartitionException e) {
      topics.removeIf(topic -> topic.equals(name) && !topic.equals(OFFSETS_TOPIC));
      return Optional.empty();
    } catch (TopicAuthorizationException e) {
      LOG.debug("Cannot describe topic {}.", name, e);
    }
    if (unreadable.add(name)) {
      LOG.info(
          "Without Read on topic '{}', a transaction marker that a broker loses there goes"
              + " unnoticed. See \"Lost transaction markers\" in docs/operations.md.",
          name);
    }
    return Optional.empty();
  }

  private void add(TopicDescription topic, Map<TopicPartition, Optional<Node>> leaders) {
    List<TopicPartitionInfo> partitions = topic.partitions();
    if (topic.name().equals(OFFSETS_TOPIC)) {
      // This is how a broker chooses the partition of a group.
      int index = Utils.abs(group.hashCode()) % partitions.size();
      offsets = new TopicPartition(OFFSETS_TOPIC, index);
      partitions = List.of(partitions.get(index));
    }
    for (TopicPartitionInfo each : partitions) {
      leaders.put(new TopicPartition(topic.name(), each.partition()), leader(each));
    }
  }

  static boolean holdsOffsets(TopicPartition partition) {
    return partition.topic().equals(OFFSETS_TOPIC);
  }

  /** Returns the leaders of those of the partitions that exist, and throws if one has none now. */
  static Map<TopicPartition, Node> requireLeaders(Cluster cluster, Set<TopicPartition> partitions) {
    Set<String> names = partitions.stream().map(TopicPartition::topic).collect(Collectors.toSet());
    Map<TopicPartition, Node> leaders = new HashMap<>();
    for (TopicDescription topic :
        cluster.askAnyBroker(names, Duration.ofMillis(TIMEOUT_MILLIS)).values()) {
      for (TopicPartitionInfo each : topic.partitions()) {
        TopicPartition partition = new TopicPartition(topic.name(), each.partition());
        if (partitions.contains(partition)) {
          leaders.put(partition, leader(each).orElseThrow(() -> noLeader(partition)));
        }
      }
    }
    return leaders;
  }

  private static Optional<Node> leader(TopicPartitionInfo partition) {
    return Optional.ofNullable(partition.leader()).filter(leader -> !leader.isEmpty());
  }

  static KafkaException noLeader(TopicPartition partition) {
    return new KafkaException(partition + " has no leader.");
  }

  /** A marker that raises the epoch leaves no sequence number, until the next record comes. */
  static boolean hasRecordsInItsEpoch(ProducerState producer) {
    return producer.lastSequence() >= 0;
  }

  /**
   * Makes the next questions about producers go to the leaders. The admin client asks a former
   * leader until that refuses, and any replica describes its producers, however far it lags. Only a
   * leader lists offsets.
   */
  static void followLeaders(Cluster cluster, Collection<TopicPartition> partitions) {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.forEach(partition -> request.put(partition, OffsetSpec.earliest()));
    ListOffsetsResult answers =
        cluster.admin().listOffsets(request, new ListOffsetsOptions().timeoutMs(TIMEOUT_MILLIS));
    for (TopicPartition partition : partitions) {
      Cluster.awaitUnless(TopicAuthorizationException.class, answers.partitionResult(partition));
    }
  }

  /** Returns a producer's state in those of the partitions that know it, and that may be read. */
  static Map<TopicPartition, ProducerState> statesOf(
      Cluster cluster, long producerId, Set<TopicPartition> partitions) {
    followLeaders(cluster, partitions);
    DescribeProducersOptions options = new DescribeProducersOptions().timeoutMs(TIMEOUT_MILLIS);
    DescribeProducersResult answers = cluster.admin().describeProducers(partitions, options);
    Map<TopicPartition, ProducerState> states = new HashMap<>();
    for (TopicPartition partition : partitions) {
      Cluster.awaitUnless(TopicAuthorizationException.class, answers.partitionResult(partition))
          .stream()
          .flatMap(answer -> answer.activeProducers().stream())
          .filter(producer -> producer.producerId() == producerId)
          .forEach(producer -> states.put(partition, producer));
    }
    return states;
  }

  /** The producers that each of the partitions has seen. */
  Map<TopicPartition, List<ProducerState>> producers(Collection<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return Map.of();
    }
    DescribeProducersOptions options = new DescribeProducersOptions().timeoutMs(TIMEOUT_MILLIS);
    return Cluster.await(cluster.admin().describeProducers(partitions, options).all())
        .entrySet()
        .stream()
        .collect(Collectors.toMap(Map.Entry::getKey, each -> each.getValue().activeProducers()));
  }

  static List<TopicPartition> online(Map<TopicPartition, Optional<Node>> leaders) {
    return leaders.entrySet().stream()
        .filter(each -> each.getValue().isPresent())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** The transactions that are open in those of the partitions that have a leader. */
  List<OpenTransaction> open(Map<TopicPartition, Optional<Node>> leaders) {
    return producers(online(leaders)).entrySet().stream()
        .flatMap(
            each ->
                each.getValue().stream()
                    .filter(producer -> producer.currentTransactionStartOffset().isPresent())
                    .map(producer -> OpenTransaction.of(each.getKey(), producer)))
        .toList();
  }
}
