package dev.millrace.internal.flow;

import dev.millrace.internal.plan.Stage;
import java.util.List;
import java.util.Map;

/**
 * What one input has read beyond the event time of the slowest input that it is aligned with. The
 * lead is limited in bytes, which is what it costs. A limit in time would have to suit the density
 * of the data, or a sparse year would take a commit for each window.
 */
final class ReadAhead {
  /** This covers a bundle of the slowest input under a backlog, and its commit. */
  private static final long RECENT_MILLIS = 3000;

  private static final int GRAINS = 16;

  /** A watermark this close to the wall clock is taken to follow it. */
  private static final long CLOCK_MILLIS = 5000;

  private record Peer(Stage stage, FlowBoard.TaskNews[] tasks, long leadMillis) {}

  private final FlowBoard board;
  private final List<Peer> peers;
  private final long grainBytes;
  private final Allowance allowance;
  private final PendingBytes pending;
  private String slowestStage = "";

  ReadAhead(FlowBoard board, FlowLimits limits, Map<String, Long> leads) {
    this.board = board;
    peers =
        leads.entrySet().stream()
            .map(
                lead -> {
                  Stage stage = board.stage(lead.getKey());
                  return new Peer(stage, board.news(stage), lead.getValue());
                })
            .toList();
    grainBytes = limits.readAheadBytes() / GRAINS;
    allowance = new Allowance(limits.readAheadBytes(), RECENT_MILLIS);
    pending = new PendingBytes(grainBytes);
  }

  /** An input on processing time is never behind, and a pause would change its timestamps. */
  static boolean followsClock(long watermark, long nowMillis) {
    return Math.abs(nowMillis - watermark) < CLOCK_MILLIS;
  }

  /** Returns after how many bytes the input should look at its watermark again. */
  long grainBytes() {
    return grainBytes;
  }

  /** Counts bytes after which the input's watermark was at the given time. */
  void add(long watermark, long bytes) {
    if (bytes > 0) {
      allowance.spend(bytes);
      pending.add(watermark, bytes);
      settle(board.millis());
    }
  }

  /** Returns whether an input at this watermark must wait. The slowest input never must. */
  boolean isTooFar(long watermark) {
    long now = board.millis();
    return !allowance.isWithinFixedPart() && watermark > settle(now) && allowance.isUsedUp(now);
  }

  /** Puts the last pause of the named input into words. */
  String describePause(String input) {
    return "%s is paused, as it is ahead in event time of a task of '%s'."
        .formatted(input, slowestStage);
  }

  /** Settles what the others have caught up with, and returns the time up to which they have. */
  private long settle(long nowMillis) {
    long reached = Long.MAX_VALUE;
    for (Peer peer : peers) {
      for (FlowBoard.TaskNews task : peer.tasks) {
        long behindAt = task.behindAt(nowMillis);
        if (behindAt < reached - peer.leadMillis) {
          reached = behindAt + peer.leadMillis;
          slowestStage = peer.stage.name();
        }
      }
    }
    allowance.settle(pending.removeThrough(reached), nowMillis);
    return reached;
  }
}
