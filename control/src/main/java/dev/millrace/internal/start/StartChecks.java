package dev.millrace.internal.start;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.StoppedBrokers;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.NodeApiVersions;
import org.apache.kafka.clients.admin.FenceProducersOptions;
import org.apache.kafka.clients.admin.internals.InternalDescribeFeaturesResult;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.StreamsConfig;

/** Makes the checks that refuse a start before any topic exists. */
final class StartChecks {
  private StartChecks() {}

  /** Lets Kafka Streams find fault with its settings now, and not once the topics are there. */
  static void settings(Map<String, Object> streamsSettings) {
    try {
      StreamsConfig.configDef().parse(streamsSettings);
    } catch (ConfigException e) {
      throw new IllegalArgumentException("A Kafka setting is wrong. " + e.getMessage(), e);
    }
  }

  /** Refuses what only the test driver can run. */
  static void plan(Plan plan) {
    for (Step.Script script : plan.steps(Step.Script.class)) {
      throw new UnsupportedOperationException(
          ("'%s' is a TestStream, which cannot run on a broker. Run the test with"
                  + " --runner=TestMillraceRunner and without --bootstrapServers.")
              .formatted(script.name()));
    }
  }

  /**
   * Refuses a broker from before Kafka 3.0. It cannot tell how a transaction ended, which the check
   * of markers and the abort of a crashed instance's transaction rest on.
   */
  static void brokerVersion(Cluster cluster) {
    // A broker tells its version only through the requests that it serves.
    NodeApiVersions served =
        Cluster.await(
            ((InternalDescribeFeaturesResult) cluster.admin().describeFeatures())
                .nodeApiVersions());
    List<String> missing =
        Stream.of(
                ApiKeys.DESCRIBE_PRODUCERS,
                ApiKeys.DESCRIBE_TRANSACTIONS,
                ApiKeys.LIST_TRANSACTIONS)
            .filter(request -> served.apiVersion(request) == null)
            .map(request -> request.name)
            .toList();
    if (!missing.isEmpty()) {
      throw new IllegalStateException(
          ("The cluster at %s is too old: Millrace needs Kafka 3.0 or later, and its brokers do not"
                  + " serve %s. Upgrade them.")
              .formatted(cluster.address(), String.join(", ", missing)));
    }
  }

  /**
   * Returns whether a coordinator refuses the timeout, by registering an id that no producer uses.
   * Any other failure is left for the application's own producers to meet.
   */
  static boolean refusesTransactionTimeout(
      Cluster cluster, String applicationId, Duration timeout) {
    // The client sends the timeout of this call as that of the transactions.
    FenceProducersOptions options = new FenceProducersOptions().timeoutMs((int) timeout.toMillis());
    try {
      cluster
          .admin()
          .fenceProducers(List.of(applicationId + "-timeout-check"), options)
          .all()
          .get(Cluster.TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
      return false;
    } catch (ExecutionException | java.util.concurrent.TimeoutException e) {
      return e.getCause() instanceof InvalidTxnTimeoutException;
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  /** Returns the partition count of each input topic, if they all exist. */
  static Map<String, Integer> inputs(Plan plan, Cluster cluster) {
    Map<String, String> readers = new TreeMap<>();
    for (Step.Read read : plan.steps(Step.Read.class)) {
      read.read().topics().forEach(topic -> readers.putIfAbsent(topic, read.name()));
    }
    Map<String, Integer> partitions = cluster.partitions(readers.keySet());
    readers.keySet().removeAll(partitions.keySet());
    if (!readers.isEmpty()) {
      throw missing("reads", readers, cluster, "Create it, or correct the name.");
    }
    return partitions;
  }

  /**
   * Refuses an input that was made again with fewer partitions. A topic that is still the same one
   * cannot have lost any, so the broker that counted them is behind.
   */
  static void inputsHaveNotShrunk(Manifest stored, Map<String, Integer> inputs, Cluster cluster) {
    inputs.forEach(
        (topic, count) -> {
          int before = stored.inputPartitions().getOrDefault(topic, 0);
          if (count >= before) {
            return;
          }
          String id = TopicIds.of(cluster, List.of(topic)).get(topic);
          if (stored.reads().reads().values().stream()
              .map(ranges -> ranges.get(topic))
              .anyMatch(range -> range != null && range.topicId().equals(id))) {
            throw new UnknownTopicOrPartitionException(
                "A broker has not yet heard of all %d partitions of %s.".formatted(before, topic));
          }
          throw new IllegalStateException(
              "Input topic '%s' had %d partitions and now has %d. Give it at least as many again."
                  .formatted(topic, before, count));
        });
  }

  /** Checks that each output topic exists, or that the broker will create it on first use. */
  static void outputs(Plan plan, Cluster cluster, Map<String, Object> producerSettings) {
    Map<String, String> writers = new TreeMap<>();
    for (Step step : plan.steps(Step.class)) {
      step.outputTopic().ifPresent(topic -> writers.putIfAbsent(topic, step.name()));
    }
    writers.keySet().removeAll(cluster.describe(writers.keySet()).keySet());
    if (writers.isEmpty()) {
      return;
    }
    if (!"false".equals(cluster.brokerSettings().get("auto.create.topics.enable"))) {
      // A policy or an ACL can still stop the broker, and only a producer's request shows that.
      Map<String, Object> settings = Cluster.withShortRequests(producerSettings);
      settings.remove(ProducerConfig.TRANSACTIONAL_ID_CONFIG);
      settings.put(ProducerConfig.MAX_BLOCK_MS_CONFIG, Cluster.TIMEOUT.toMillis());
      try (Producer<byte[], byte[]> producer =
          new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
        for (String topic : List.copyOf(writers.keySet())) {
          producer.partitionsFor(topic);
          writers.remove(topic);
        }
        return;
      } catch (TimeoutException | AuthorizationException e) {
        throw missing("writes", writers, cluster, "The broker did not create it: " + e);
      }
    }
    throw missing("writes", writers, cluster, "The broker creates none by itself: create it.");
  }

  private static IllegalStateException missing(
      String verb, Map<String, String> steps, Cluster cluster, String remedy) {
    StringJoiner text = new StringJoiner(" ");
    steps.forEach(
        (topic, step) ->
            text.add(
                "'%s' %s topic '%s', which does not exist at %s."
                    .formatted(step, verb, topic, cluster.address())));
    return new IllegalStateException(text.add(remedy).toString());
  }

  /**
   * Refuses a cluster with too few brokers for its own offset and transaction topics. On such a
   * cluster, Kafka's clients would wait for ever.
   */
  static void coordinators(Cluster cluster) {
    Map<String, String> needs =
        new TreeMap<>(
            Map.of(
                "__consumer_offsets", "offsets.topic.replication.factor",
                "__transaction_state", "transaction.state.log.replication.factor"));
    Map<String, String> settings = cluster.brokerSettings();
    needs.forEach(
        (topic, setting) -> {
          int replicas = Integer.parseInt(settings.getOrDefault(setting, "1"));
          if (replicas > 1 && replicas > cluster.brokers().size() && neverCreated(cluster, topic)) {
            new StoppedBrokers(cluster).throwIfToBlame(replicas);
            throw new IllegalStateException(
                ("The cluster at %s has %d broker(s), too few for its %s=%d, so it cannot run"
                        + " transactions. On a single broker, set"
                        + " offsets.topic.replication.factor, transaction.state.log.min.isr and"
                        + " transaction.state.log.replication.factor to 1.")
                    .formatted(cluster.address(), cluster.brokers().size(), setting, replicas));
          }
        });
  }

  private static boolean neverCreated(Cluster cluster, String topic) {
    try {
      return cluster.describe(List.of(topic)).isEmpty();
    } catch (AuthorizationException e) {
      return false;
    }
  }
}
