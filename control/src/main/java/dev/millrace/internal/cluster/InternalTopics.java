package dev.millrace.internal.cluster;

import static java.util.Map.entry;

import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.streams.StreamsConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Chooses the settings of an application's own topics.
 *
 * @param replication the replication factor, or empty for the broker's default
 * @param overrides the user's topic settings, such as {@code min.insync.replicas}
 */
public record InternalTopics(Optional<Short> replication, Map<String, String> overrides) {
  private static final Logger LOG = LoggerFactory.getLogger(InternalTopics.class);

  /**
   * Segments are small because a start reads the control topic and the views whole, and Kafka does
   * not compact an open segment.
   */
  private static final int CONTROL_SEGMENT_BYTES = 4 << 20;

  /** What has been purged from a shuffle stays on the broker until its whole segment has been. */
  private static final int SHUFFLE_SEGMENT_BYTES = 8 << 20;

  private static final int SEGMENT_BYTES = 50 << 20;

  private static final List<Map.Entry<String, String>> PREFERRED =
      List.of(
          entry(TopicConfig.SEGMENT_BYTES_CONFIG, String.valueOf(SEGMENT_BYTES)),
          entry(TopicConfig.SEGMENT_MS_CONFIG, millis(Duration.ofHours(1))),
          entry(TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, "CreateTime"),
          entry(TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG, "false"));

  private static final Map<String, String> OF_SHUFFLES =
      Map.of(
          TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE,
          TopicConfig.RETENTION_MS_CONFIG, "-1",
          TopicConfig.RETENTION_BYTES_CONFIG, "-1");

  private static final Map<String, String> OF_COMPACTED =
      Map.of(
          TopicConfig.CLEANUP_POLICY_CONFIG,
          TopicConfig.CLEANUP_POLICY_COMPACT,
          TopicConfig.DELETE_RETENTION_MS_CONFIG,
          millis(TopicRules.DELETIONS_KEPT));

  /**
   * Follows {@code replication.factor} and the {@code topic.} prefix, as Kafka Streams does.
   *
   * @throws IllegalArgumentException naming a setting that the topics could not bear
   */
  public static InternalTopics of(Map<String, Object> streamsSettings) {
    Map<String, String> overrides = new TreeMap<>();
    streamsSettings.forEach(
        (name, value) -> {
          if (name.startsWith(StreamsConfig.TOPIC_PREFIX)) {
            overrides.put(
                name.substring(StreamsConfig.TOPIC_PREFIX.length()), value.toString().strip());
          }
        });
    overrides.forEach(InternalTopics::check);
    Optional<Short> replication =
        Optional.ofNullable(streamsSettings.get(StreamsConfig.REPLICATION_FACTOR_CONFIG))
            .map(value -> Short.valueOf(value.toString().strip()))
            .filter(factor -> factor > 0);
    return new InternalTopics(replication, overrides);
  }

  private static void check(String name, String value) {
    Optional<String> objection = TopicRules.objection(name, value);
    if (objection.isPresent()) {
      throw new IllegalArgumentException(
          "topic.%s=%s is refused for the application's own topics. %s"
              .formatted(name, value, objection.get()));
    }
    if (!TopicRules.isKnown(name)) {
      LOG.warn(
          "Kafka does not define topic.{}, so the broker decides whether to take it. It must not"
              + " delete or change records.",
          name);
    }
  }

  public InternalTopic control(String applicationId) {
    return new InternalTopic(
        Layout.controlTopic(applicationId),
        1,
        replication,
        OF_COMPACTED,
        overrides,
        withSegments(CONTROL_SEGMENT_BYTES));
  }

  private static List<Map.Entry<String, String>> withSegments(int bytes) {
    List<Map.Entry<String, String>> preferred = new ArrayList<>(PREFERRED);
    preferred.add(0, entry(TopicConfig.SEGMENT_BYTES_CONFIG, String.valueOf(bytes)));
    return preferred;
  }

  /** Returns the control topic, and those of the plan. */
  public List<InternalTopic> all(Plan plan, Layout layout) {
    return Stream.concat(
            Stream.of(control(layout.applicationId())),
            layout.internalTopics(plan).stream().map(this::of))
        .toList();
  }

  public InternalTopic of(Layout.Topic topic) {
    Map<String, String> needed =
        new TreeMap<>(topic.kind() == Layout.Kind.SHUFFLE ? OF_SHUFFLES : OF_COMPACTED);
    if (topic.kind() == Layout.Kind.VIEWS) {
      needed.put(TopicConfig.MIN_COMPACTION_LAG_MS_CONFIG, millis(TopicRules.VIEW_COMPACTION_LAG));
    }
    return new InternalTopic(
        topic.name(),
        topic.partitions(),
        replication,
        needed,
        overrides,
        topic.kind() == Layout.Kind.SHUFFLE ? withSegments(SHUFFLE_SEGMENT_BYTES) : PREFERRED);
  }

  private static String millis(Duration time) {
    return String.valueOf(time.toMillis());
  }
}
