package dev.millrace.internal.instance;

import dev.millrace.internal.start.PlannedApplication;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.jspecify.annotations.Nullable;

/**
 * Knows what differs for a static member of the group, which as a rule stops and starts with no
 * rebalance. It serves one Kafka Streams client.
 */
final class StaticMembership {
  private final AtomicBoolean rebalanceDue;
  private volatile boolean leaving;

  StaticMembership(boolean rebalanceDue) {
    this.rebalanceDue = new AtomicBoolean(rebalanceDue);
  }

  /**
   * A static member that comes back is handed its last assignment, whatever has become of its
   * topics. So a rebalance is due if an input has a partition that no member was given.
   */
  static StaticMembership of(PlannedApplication application, Map<String, Integer> inputPartitions) {
    if (name(application).isEmpty()) {
      return new StaticMembership(false);
    }
    Set<TopicPartition> assigned = new HashSet<>();
    Collection<MemberDescription> members = application.cluster().members(application.id());
    members.forEach(member -> assigned.addAll(member.assignment().topicPartitions()));
    return new StaticMembership(
        !members.isEmpty()
            && inputPartitions.entrySet().stream()
                .anyMatch(
                    input ->
                        !assigned.contains(
                            new TopicPartition(input.getKey(), input.getValue() - 1))));
  }

  private static Optional<String> name(PlannedApplication application) {
    return application.streamsSettings().entrySet().stream()
        .filter(setting -> setting.getKey().endsWith(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG))
        .map(setting -> String.valueOf(setting.getValue()))
        .findFirst();
  }

  /**
   * Returns the ids of the members under this instance's name, to which Kafka Streams adds each
   * thread's number.
   */
  static Set<String> memberIds(PlannedApplication application) {
    Optional<String> name = name(application);
    if (name.isEmpty()) {
      return Set.of();
    }
    String own = Pattern.quote(name.get()) + "-\\d+";
    return application.cluster().members(application.id()).stream()
        .filter(member -> member.groupInstanceId().orElse("").matches(own))
        .map(MemberDescription::consumerId)
        .collect(Collectors.toSet());
  }

  /** Returns true to the one consumer that must ask for a rebalance, once it has joined. */
  boolean takeRebalance() {
    return rebalanceDue.getAndSet(false);
  }

  /** Gives up the place in the group at the close, since the application has ended for good. */
  void leaveAtClose() {
    leaving = true;
  }

  boolean isLeaving() {
    return leaving;
  }

  /** Two instances of one name would otherwise restart in turn, and each time fence the other. */
  static void requireNotFenced(@Nullable Throwable fatalError) {
    for (Throwable cause = fatalError; cause != null; cause = cause.getCause()) {
      if (cause instanceof FencedInstanceIdException) {
        throw new IllegalStateException(
            "Another instance has started with the same --instanceId or group.instance.id, and has"
                + " taken this one's place. Give each its own.");
      }
    }
  }
}
