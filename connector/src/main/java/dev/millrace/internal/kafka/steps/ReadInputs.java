package dev.millrace.internal.kafka.steps;

import dev.millrace.internal.binding.TopicPattern;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Says which partitions a read takes.
 *
 * @param topics the sorted topics that it names, of which a read with a pattern has none
 * @param partitions the partitions to which it is limited, or none if it takes whole topics
 */
public record ReadInputs(
    List<String> topics, Set<TopicPartition> partitions, @Nullable TopicPattern pattern)
    implements Serializable {
  /** Like KafkaIO, a dynamic read takes whole topics, and every topic if it names none. */
  public static ReadInputs of(KafkaIO.Read<?, ?> read, Set<String> deadLetterTopics) {
    List<TopicPartition> partitions =
        Objects.requireNonNullElse(read.getTopicPartitions(), List.of());
    List<String> topics =
        Stream.concat(
                Objects.requireNonNullElse(read.getTopics(), List.<String>of()).stream(),
                partitions.stream().map(TopicPartition::topic))
            .distinct()
            .sorted()
            .toList();
    Pattern regex = Objects.requireNonNullElse(read.getTopicPattern(), Pattern.compile(".*"));
    return new ReadInputs(
        topics,
        read.isDynamicRead() ? Set.of() : Set.copyOf(partitions),
        topics.isEmpty() ? new TopicPattern(regex, read.isDynamicRead(), deadLetterTopics) : null);
  }

  /** Returns whether the read takes a partition of one of its topics. */
  public boolean takes(TopicPartition partition) {
    return partitions.isEmpty() || partitions.contains(partition);
  }

  public boolean covers(String topic, String applicationId) {
    return pattern == null ? topics.contains(topic) : pattern.matches(topic, applicationId);
  }
}
