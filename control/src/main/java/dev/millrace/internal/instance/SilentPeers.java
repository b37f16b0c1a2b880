package dev.millrace.internal.instance;

import dev.millrace.internal.control.Heartbeat;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Decides which instances have stopped sending heartbeats. Not thread-safe.
 *
 * <p>Silence counts only while this instance's own heartbeats keep coming back through the same
 * partition. After a gap in those, as in an outage or a pause of this JVM, it judges a peer only
 * once it has heard from it again.
 */
final class SilentPeers {
  private static final Duration LONGEST_OWN_GAP = Duration.ofMillis(1_500);

  private record Heard(Heartbeat heartbeat, Duration at) {}

  private final long self;
  private final Map<Long, Heard> peers = new HashMap<>();
  private @Nullable Duration lastOwn;

  SilentPeers(long self) {
    this.self = self;
  }

  /** Takes a heartbeat, and the time at which it was read. */
  void heard(Heartbeat heartbeat, Duration now) {
    forgetAfterGap(now);
    if (heartbeat.sender() == self) {
      lastOwn = now;
    } else if (lastOwn != null) {
      peers.put(heartbeat.sender(), new Heard(heartbeat, now));
    }
  }

  /** Returns the last heartbeat of each peer that has been silent for too long, once. */
  List<Heartbeat> takeSilent(Duration now) {
    forgetAfterGap(now);
    List<Heartbeat> silent =
        peers.values().stream()
            .filter(last -> now.minus(last.at).compareTo(last.heartbeat.silence()) > 0)
            .map(Heard::heartbeat)
            .toList();
    silent.forEach(heartbeat -> peers.remove(heartbeat.sender()));
    return silent;
  }

  private void forgetAfterGap(Duration now) {
    if (lastOwn != null && now.minus(lastOwn).compareTo(LONGEST_OWN_GAP) > 0) {
      lastOwn = null;
      peers.clear();
    }
  }
}
