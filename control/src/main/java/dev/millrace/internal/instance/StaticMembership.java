package dev.millrace.internal.instance;

import dev.millrace.internal.start.PlannedApplication;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.MemberDescription;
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
    if (application.instanceId().isEmpty()) {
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
