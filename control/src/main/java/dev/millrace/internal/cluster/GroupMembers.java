package dev.millrace.internal.cluster;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.admin.MemberDescription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells an application's live instances from dead ones, which stay in its group for a while. */
public record GroupMembers(Cluster cluster, String applicationId, Duration sessionTimeout) {
  private static final Logger LOG = LoggerFactory.getLogger(GroupMembers.class);
  private static final Duration SLACK = Duration.ofSeconds(2);
  private static final long POLL_MILLIS = 100;

  /**
   * Waits until the group is empty, and returns true. It returns false as soon as {@code needless}
   * says that there is no more need to wait.
   *
   * @param refusal what cannot be done, if a member outlives its session
   */
  public boolean awaitNone(BooleanSupplier needless, String refusal) {
    Optional<Collection<MemberDescription>> alive = outliving(needless);
    if (alive.isPresent() && !alive.get().isEmpty()) {
      List<String> hosts = alive.get().stream().map(MemberDescription::host).distinct().toList();
      throw new IllegalStateException(
          "%s while an instance of application '%s' runs (on %s). Stop every instance first.%s"
              .formatted(
                  refusal,
                  applicationId,
                  String.join(", ", hosts),
                  alive.get().stream().anyMatch(member -> member.groupInstanceId().isPresent())
                      ? " One with an --instanceId counts as running until its session ends, by default two minutes after its stop."
                      : ""));
    }
    return alive.isPresent();
  }

  /** Returns whether a member outlives its session, or nothing once there is no need to know. */
  public Optional<Boolean> anyAlive(BooleanSupplier needless) {
    return outliving(needless).map(members -> !members.isEmpty());
  }

  /** Returns the members that outlive a session, or nothing once there is no need for an answer. */
  private Optional<Collection<MemberDescription>> outliving(BooleanSupplier needless) {
    long deadline = System.nanoTime() + sessionTimeout.plus(SLACK).toNanos();
    for (boolean first = true; ; first = false) {
      Collection<MemberDescription> members = cluster.members(applicationId);
      if (!members.isEmpty() && needless.getAsBoolean()) {
        return Optional.empty();
      }
      if (members.isEmpty() || System.nanoTime() - deadline > 0) {
        return Optional.of(members);
      }
      if (first) {
        LOG.info("Waiting to see whether the members of group '{}' are alive.", applicationId);
      }
      Cluster.pause(POLL_MILLIS);
    }
  }
}
