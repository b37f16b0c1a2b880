package dev.millrace.internal.cluster;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.DescribeTransactionsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.TransactionalIdNotFoundException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/**
 * Reaches the application's cluster through one admin client. Each call answers within {@link
 * #TIMEOUT}, or throws Kafka's {@link TimeoutException}. The class is thread-safe.
 */
public final class Cluster implements AutoCloseable {
  public static final Duration TIMEOUT = Duration.ofSeconds(15);

  /** A broker that is silent for this long is given up, which leaves time to ask two others. */
  private static final Duration REQUEST_TIMEOUT = TIMEOUT.dividedBy(3);

  /**
   * Requests for the controller go through one broker, which the client picks anew only with its
   * metadata. That broker may be the silent one.
   */
  private static final Duration METADATA_AGE = Duration.ofSeconds(2);

  /** A topic's absence is believed after this long, if the controller will not confirm it. */
  private static final Duration USUAL_LAG = Duration.ofSeconds(2);

  private static final int BROKERS_ASKED_FOR_SETTINGS = 3;
  private static final long RETRY_MILLIS = 10;
  private static final long LONGEST_RETRY_MILLIS = 250;

  private final Admin admin;
  private final String address;
  private final BrokerRequests requests;

  public Cluster(Map<String, Object> adminSettings) {
    Map<String, Object> settings = withShortRequests(adminSettings);
    settings.put(AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG, (int) TIMEOUT.toMillis());
    settings.put(AdminClientConfig.METADATA_MAX_AGE_CONFIG, METADATA_AGE.toMillis());
    settings.putIfAbsent(AdminClientConfig.RETRY_BACKOFF_MS_CONFIG, RETRY_MILLIS);
    this.address = String.valueOf(settings.get(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG));
    this.requests = new BrokerRequests(adminSettings);
    this.admin = Admin.create(settings);
  }

  /** Returns a copy of a client's settings, with which it soon passes over a silent broker. */
  public static Map<String, Object> withShortRequests(Map<String, Object> clientSettings) {
    Map<String, Object> settings = new HashMap<>(clientSettings);
    settings.put(CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG, (int) REQUEST_TIMEOUT.toMillis());
    settings.put(
        CommonClientConfigs.SOCKET_CONNECTION_SETUP_TIMEOUT_MS_CONFIG, REQUEST_TIMEOUT.toMillis());
    return settings;
  }

  public Admin admin() {
    return admin;
  }

  public BrokerRequests requests() {
    return requests;
  }

  public String address() {
    return address;
  }

  public Collection<Node> brokers() {
    return brokers(TIMEOUT);
  }

  public Collection<Node> brokers(Duration timeout) {
    DescribeClusterOptions options =
        new DescribeClusterOptions().timeoutMs((int) timeout.toMillis());
    return await(admin.describeCluster(options).nodes());
  }

  /** Describes those of the topics that exist. */
  public Map<String, TopicDescription> describe(Collection<String> topics) {
    return describe(topics, TIMEOUT);
  }

  /**
   * Describes those of the topics that exist. A broker hears of a new topic some time after the
   * controller, so the controller has the last word on one that seems to be missing.
   */
  public Map<String, TopicDescription> describe(Collection<String> topics, Duration timeout) {
    long start = System.nanoTime();
    Map<String, TopicDescription> found = new TreeMap<>();
    Set<String> open = new TreeSet<>(topics);
    for (long pause = RETRY_MILLIS; ; pause = Math.min(2 * pause, LONGEST_RETRY_MILLIS)) {
      found.putAll(askAnyBroker(open, timeout));
      open.removeAll(found.keySet());
      Duration spent = Duration.ofNanos(System.nanoTime() - start);
      open.removeAll(absent(open, timeout, spent.compareTo(USUAL_LAG) > 0));
      if (open.isEmpty()) {
        return found;
      }
      if (spent.compareTo(timeout) > 0) {
        throw new TimeoutException("The brokers have not yet heard of the topics " + open);
      }
      pause(pause);
    }
  }

  /**
   * Returns those of the topics that the controller does not have. It is asked whether they could
   * grow to one partition, which none can, and its refusal says whether the topic is there.
   *
   * @param ifUnsure whether a topic counts as absent if this client may not ask that
   */
  private Set<String> absent(Set<String> topics, Duration timeout, boolean ifUnsure) {
    Map<String, NewPartitions> trial = new HashMap<>();
    topics.forEach(topic -> trial.put(topic, NewPartitions.increaseTo(1)));
    CreatePartitionsOptions options =
        new CreatePartitionsOptions().validateOnly(true).timeoutMs((int) timeout.toMillis());
    Set<String> absent = new TreeSet<>();
    admin
        .createPartitions(trial, options)
        .values()
        .forEach(
            (topic, answer) -> {
              try {
                awaitUnless(InvalidPartitionsException.class, answer);
              } catch (TimeoutException e) {
                throw e;
              } catch (ApiException e) {
                if (ifUnsure || e instanceof UnknownTopicOrPartitionException) {
                  absent.add(topic);
                }
              }
            });
    return absent;
  }

  /** Asks once, and leaves out the topics that the broker does not know. */
  Map<String, TopicDescription> askAnyBroker(Collection<String> topics, Duration timeout) {
    Map<String, TopicDescription> found = new TreeMap<>();
    admin
        .describeTopics(topics, new DescribeTopicsOptions().timeoutMs((int) timeout.toMillis()))
        .topicNameValues()
        .forEach(
            (topic, answer) ->
                awaitUnless(UnknownTopicOrPartitionException.class, answer)
                    .ifPresent(description -> found.put(topic, description)));
    return found;
  }

  /** Returns the partition counts of those of the topics that exist. */
  public Map<String, Integer> partitions(Collection<String> topics) {
    Map<String, Integer> counts = new TreeMap<>();
    describe(topics).forEach((topic, found) -> counts.put(topic, found.partitions().size()));
    return counts;
  }

  /**
   * Creates those of the topics that are missing, grows those that have too few partitions, and
   * waits until they take records. Several instances may do this at once.
   */
  public void ensure(Collection<NewTopic> topics) {
    Map<String, Integer> counts = partitions(topics.stream().map(NewTopic::name).toList());
    List<NewTopic> missing = new ArrayList<>();
    Map<String, NewPartitions> small = new HashMap<>();
    Map<TopicPartition, OffsetSpec> added = new HashMap<>();
    for (NewTopic topic : topics) {
      int count = counts.getOrDefault(topic.name(), 0);
      if (count == 0) {
        missing.add(topic);
      } else if (count < topic.numPartitions()) {
        small.put(topic.name(), NewPartitions.increaseTo(topic.numPartitions()));
      }
      for (int partition = count; partition < topic.numPartitions(); partition++) {
        added.put(new TopicPartition(topic.name(), partition), OffsetSpec.latest());
      }
    }
    for (KafkaFuture<Void> answer : admin.createTopics(missing).values().values()) {
      awaitUnless(TopicExistsException.class, answer);
    }
    for (KafkaFuture<Void> answer : admin.createPartitions(small).values().values()) {
      awaitUnless(InvalidPartitionsException.class, answer);
    }
    // The controller answers before the brokers have heard of the partitions. The client logs an
    // error for each offset that it is asked for too early, so that question comes second.
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (!added.isEmpty()
        && !(isKnown(added.keySet())
            && awaitUnless(UnknownTopicOrPartitionException.class, admin.listOffsets(added).all())
                .isPresent())) {
      if (System.nanoTime() - deadline > 0) {
        throw new TimeoutException("The brokers have not taken up the new " + added.keySet());
      }
      pause(RETRY_MILLIS);
    }
  }

  private boolean isKnown(Collection<TopicPartition> wanted) {
    Map<String, Integer> counts =
        partitions(wanted.stream().map(TopicPartition::topic).distinct().toList());
    return wanted.stream()
        .allMatch(each -> each.partition() < counts.getOrDefault(each.topic(), 0));
  }

  /** Deletes those of the topics that exist, and waits until the brokers have let go of them. */
  public void delete(Collection<String> topics) {
    for (KafkaFuture<Void> answer : admin.deleteTopics(topics).topicNameValues().values()) {
      awaitUnless(UnknownTopicOrPartitionException.class, answer);
    }
    long deadline = System.nanoTime() + TIMEOUT.toNanos();
    while (!describe(topics).isEmpty()) {
      if (System.nanoTime() - deadline > 0) {
        throw new TimeoutException("The brokers still have some of the deleted " + topics);
      }
      pause(RETRY_MILLIS);
    }
  }

  /** Returns the offset after the last record, whether or not that record is committed. */
  public long end(TopicPartition partition) {
    return await(
            admin.listOffsets(Map.of(partition, OffsetSpec.latest())).partitionResult(partition))
        .offset();
  }

  /** Looks up the same kind of offset in each partition. The caller may change the result. */
  public Map<TopicPartition, Long> offsets(
      Collection<TopicPartition> partitions, OffsetSpec spec, IsolationLevel level) {
    Map<TopicPartition, OffsetSpec> request = new HashMap<>();
    partitions.forEach(partition -> request.put(partition, spec));
    Map<TopicPartition, Long> offsets = new HashMap<>();
    await(admin.listOffsets(request, new ListOffsetsOptions(level)).all())
        .forEach((partition, info) -> offsets.put(partition, info.offset()));
    return offsets;
  }

  /** Returns a group's members, which include dead ones until their session has timed out. */
  public Collection<MemberDescription> members(String group) {
    return awaitUnless(
            GroupIdNotFoundException.class,
            requireNonNull(
                admin.describeConsumerGroups(List.of(group)).describedGroups().get(group)))
        .map(ConsumerGroupDescription::members)
        .orElse(List.of());
  }

  /** Returns what its coordinator knows of a transactional id, if it knows the id. */
  Optional<TransactionDescription> transaction(String transactionalId) {
    DescribeTransactionsOptions options =
        new DescribeTransactionsOptions().timeoutMs(WrittenPartitions.TIMEOUT_MILLIS);
    return awaitUnless(
        TransactionalIdNotFoundException.class,
        admin.describeTransactions(List.of(transactionalId), options).description(transactionalId));
  }

  /** Lists transactions. A broker that is down does not hide what the others know. */
  List<TransactionListing> transactions(ListTransactionsOptions filter) {
    filter.timeoutMs(WrittenPartitions.TIMEOUT_MILLIS);
    return await(admin.listTransactions(filter).byBrokerId()).values().stream()
        .flatMap(answer -> listedBy(answer).stream())
        .toList();
  }

  private static Collection<TransactionListing> listedBy(
      Future<Collection<TransactionListing>> broker) {
    try {
      return await(broker);
    } catch (KafkaException e) {
      // The admin client throws the second when the broker leaves the cluster during the request.
      if (e instanceof ApiException || e.getCause() instanceof IllegalArgumentException) {
        return List.of();
      }
      throw e;
    }
  }

  /**
   * Returns the settings of the first broker to answer, or none if this client may not see them.
   */
  public Map<String, String> brokerSettings() {
    List<ConfigResource> brokers =
        brokers().stream()
            .limit(BROKERS_ASKED_FOR_SETTINGS)
            .map(broker -> new ConfigResource(ConfigResource.Type.BROKER, broker.idString()))
            .toList();
    if (brokers.isEmpty()) {
      return Map.of();
    }
    CompletableFuture<?>[] answers =
        admin.describeConfigs(brokers).values().values().stream()
            .map(answer -> answer.toCompletionStage().toCompletableFuture())
            .toArray(CompletableFuture<?>[]::new);
    return await(
        CompletableFuture.anyOf(answers)
            .handle((first, failure) -> first instanceof Config all ? values(all) : Map.of()));
  }

  /**
   * Returns the settings of those of the topics that exist, and that this client may see. It asks
   * again, for up to the timeout, about one that a broker has not yet heard of.
   */
  public Map<String, Map<String, String>> topicSettings(
      Collection<String> topics, Duration timeout) {
    long deadline = System.nanoTime() + timeout.toNanos();
    Map<String, Map<String, String>> settings = new HashMap<>();
    Set<String> unknown = askForSettings(topics, timeout, settings);
    while (!unknown.isEmpty() && System.nanoTime() - deadline < 0) {
      pause(LONGEST_RETRY_MILLIS);
      unknown = askForSettings(describe(unknown, timeout).keySet(), timeout, settings);
    }
    return settings;
  }

  /** Adds what one broker answers to the settings, and returns the topics that it does not know. */
  private Set<String> askForSettings(
      Collection<String> topics, Duration timeout, Map<String, Map<String, String>> settings) {
    List<ConfigResource> resources =
        topics.stream().map(name -> new ConfigResource(ConfigResource.Type.TOPIC, name)).toList();
    Set<String> unknown = new TreeSet<>();
    admin
        .describeConfigs(
            resources, new DescribeConfigsOptions().timeoutMs((int) timeout.toMillis()))
        .values()
        .forEach(
            (topic, answer) -> {
              try {
                settings.put(topic.name(), values(await(answer)));
              } catch (ApiException e) {
                if (e instanceof UnknownTopicOrPartitionException) {
                  unknown.add(topic.name());
                }
              }
            });
    return unknown;
  }

  private static Map<String, String> values(Config config) {
    Map<String, String> values = new HashMap<>();
    config.entries().forEach(entry -> values.put(entry.name(), entry.value()));
    return values;
  }

  /** Waits for an answer, and throws what the broker said. */
  public static <T> T await(Future<T> answer) {
    try {
      return answer.get();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** Waits like {@link #await}, but returns nothing if the broker gave the expected error. */
  public static <T> Optional<T> awaitUnless(
      Class<? extends KafkaException> expected, KafkaFuture<T> answer) {
    try {
      return Optional.ofNullable(await(answer));
    } catch (KafkaException e) {
      if (expected.isInstance(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Sleeps, and answers an interrupt as Kafka's clients do. */
  public static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  @Override
  public void close() {
    // With no time at all, the client would not wait for its own thread to end.
    admin.close(Duration.ofMillis(100));
  }
}
