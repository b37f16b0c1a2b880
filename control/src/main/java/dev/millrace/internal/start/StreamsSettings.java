package dev.millrace.internal.start;

import dev.millrace.internal.cluster.ConnectionSettings;
import dev.millrace.internal.host.Host;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.StreamsConfig;
import org.jspecify.annotations.Nullable;

/**
 * Builds the configuration of Kafka Streams from Millrace's defaults, then the user's settings,
 * then the settings that must hold. A component is null where the user has not given that option.
 */
public record StreamsSettings(
    String applicationId,
    @Nullable String instanceId,
    @Nullable String stateDir,
    @Nullable Integer streamThreads,
    @Nullable Integer standbyReplicas,
    @Nullable Integer transactionTimeoutSeconds) {
  /**
   * This is the shortest session that a broker accepts by default. It is how long a crash goes
   * unnoticed if no other instance sees the heartbeats stop.
   */
  private static final int SESSION_MILLIS = 6_000;

  /** A static member's session must cover its restart: a stop, a new container and a start. */
  private static final int STATIC_SESSION_MILLIS = 120_000;

  /** This is Kafka's default. */
  private static final int LEAST_POLL_INTERVAL_MILLIS = 300_000;

  private static final int MOST_DEFAULT_THREADS = 4;

  /**
   * The broker's abort can split a transaction whose coordinator has crashed, so it must come well
   * after the next coordinator has taken over. Instances end abandoned transactions much sooner.
   */
  private static final int DEFAULT_TRANSACTION_SECONDS = 60;

  private static final int DEFAULT_PATIENCE_SECONDS = 10;

  /** This was the first release's default, which a program may repeat in its settings. */
  static final int FIRST_RELEASE_TRANSACTION_MILLIS = 10_000;

  /** Returns the values of {@code transaction.timeout.ms} that may stand beside the option. */
  public static List<Long> acceptedTransactionMillis(@Nullable Integer transactionTimeoutSeconds) {
    return transactionTimeoutSeconds == null
        ? List.of(DEFAULT_TRANSACTION_SECONDS * 1_000L, (long) FIRST_RELEASE_TRANSACTION_MILLIS)
        : List.of(transactionTimeoutSeconds * 1_000L);
  }

  /** Takes a setting of the first release's timeout for the option, if that is not given. */
  StreamsSettings withTimeoutOf(Map<String, Object> settings) {
    String name = ProducerConfig.TRANSACTION_TIMEOUT_CONFIG;
    Object given = settings.getOrDefault(StreamsConfig.producerPrefix(name), settings.get(name));
    if (transactionTimeoutSeconds != null
        || !String.valueOf(given)
            .strip()
            .equals(String.valueOf(FIRST_RELEASE_TRANSACTION_MILLIS))) {
      return this;
    }
    return new StreamsSettings(
        applicationId,
        instanceId,
        stateDir,
        streamThreads,
        standbyReplicas,
        FIRST_RELEASE_TRANSACTION_MILLIS / 1_000);
  }

  int patienceSeconds() {
    return Objects.requireNonNullElse(transactionTimeoutSeconds, DEFAULT_PATIENCE_SECONDS);
  }

  int transactionSeconds() {
    return Objects.requireNonNullElse(transactionTimeoutSeconds, DEFAULT_TRANSACTION_SECONDS);
  }

  /**
   * Returns whether the state directory shows that the application has run here.
   *
   * @param userSettings the user's settings of Kafka Streams, which may name that directory
   */
  public boolean hasRunHere(Map<String, Object> userSettings) {
    Map<String, Object> settings = new HashMap<>(userSettings);
    putIfGiven(settings, StreamsConfig.STATE_DIR_CONFIG, stateDir);
    return LocalState.of(applicationId, settings).isOurs();
  }

  Map<String, Object> mergedWith(ConnectionSettings user) {
    StreamsSettings chosen = withTimeoutOf(user.streams(Map.of(), Map.of()));
    return user.streams(chosen.defaults(), chosen.required());
  }

  static Duration sessionTimeout(Map<String, Object> settings) {
    String name = ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG;
    return Stream.of(
            StreamsConfig.mainConsumerPrefix(name), StreamsConfig.consumerPrefix(name), name)
        .filter(settings::containsKey)
        .map(key -> Duration.ofMillis(Long.parseLong(String.valueOf(settings.get(key)).strip())))
        .findFirst()
        .orElseThrow();
  }

  /** Returns whether a consumer has a longer session, as Kafka's default is, or is static. */
  public static boolean asksToKeepItsTasks(Map<String, Object> consumer) {
    return !consumer.containsKey(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG)
        || sessionTimeout(consumer).toMillis() > SESSION_MILLIS
        || consumer.get(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG) != null;
  }

  private Map<String, Object> defaults() {
    Map<String, Object> settings = new HashMap<>();
    settings.put(
        StreamsConfig.NUM_STREAM_THREADS_CONFIG,
        Math.min(Runtime.getRuntime().availableProcessors(), MOST_DEFAULT_THREADS));
    settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, 1_000);
    settings.put(
        StreamsConfig.consumerPrefix(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG),
        instanceId == null ? SESSION_MILLIS : STATIC_SESSION_MILLIS);
    // A call of user code that the transaction has time for must not cost the thread its tasks.
    settings.put(
        StreamsConfig.consumerPrefix(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG),
        Math.max(LEAST_POLL_INTERVAL_MILLIS, transactionSeconds() * 1_000));
    // Members learn of a rebalance from their next heartbeat.
    settings.put(StreamsConfig.consumerPrefix(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG), 250);
    // A new assignment, and the close, wait behind the fetch that is in flight.
    settings.put(StreamsConfig.consumerPrefix(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG), 100);
    // A shuffle's records count towards its size on the broker until they are purged.
    settings.put(StreamsConfig.REPARTITION_PURGE_INTERVAL_MS_CONFIG, 5_000);
    // A new instance gets its share once it has warmed up, and this is how soon that is noticed.
    settings.put(StreamsConfig.PROBING_REBALANCE_INTERVAL_MS_CONFIG, 60_000);
    // A transaction that begins while the last one's markers are being written is told to retry.
    // In a consumer, so short a pause would keep the heartbeat thread busy.
    settings.put(StreamsConfig.producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), 10);
    // Kafka Streams, and the assignor in its consumer, warn unless this is set. Views fail either
    // way.
    String globalHandler = "processing.exception.handler.global.enabled";
    settings.put(globalHandler, true);
    settings.put(StreamsConfig.mainConsumerPrefix(globalHandler), true);
    return settings;
  }

  /** Returns the settings that the guarantees rest on. */
  Map<String, Object> guarded() {
    Map<String, Object> settings = new HashMap<>(Host.requiredSettings());
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, applicationId);
    settings.put(
        StreamsConfig.producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG),
        Math.multiplyExact(transactionSeconds(), 1_000));
    return settings;
  }

  private Map<String, Object> required() {
    Map<String, Object> settings = guarded();
    putIfGiven(
        settings,
        StreamsConfig.mainConsumerPrefix(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG),
        instanceId);
    putIfGiven(settings, StreamsConfig.STATE_DIR_CONFIG, stateDir);
    putIfGiven(settings, StreamsConfig.NUM_STREAM_THREADS_CONFIG, streamThreads);
    putIfGiven(settings, StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, standbyReplicas);
    return settings;
  }

  private static void putIfGiven(
      Map<String, Object> settings, String name, @Nullable Object value) {
    if (value != null) {
      settings.put(name, value);
    }
  }
}
