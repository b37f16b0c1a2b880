package dev.millrace.internal.flow;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Limits the bytes that one task has outstanding with others: to a fixed amount, plus what those
 * others have settled in the last seconds. News of them takes a commit or two to arrive, and the
 * second part keeps a task that is merely fast from waiting for it. So the limit follows their
 * rate, and never the size of a backlog.
 */
final class Allowance {
  private static final long SLOT_MILLIS = 100;

  private record Settled(long slot, long bytes) {}

  private final long fixedBytes;
  private final long recentSlots;
  private final Deque<Settled> recent = new ArrayDeque<>();
  private long recentBytes;
  private long outstanding;

  Allowance(long fixedBytes, long recentMillis) {
    this.fixedBytes = fixedBytes;
    recentSlots = recentMillis / SLOT_MILLIS;
  }

  void spend(long bytes) {
    outstanding += bytes;
  }

  void settle(long bytes, long nowMillis) {
    if (bytes > 0) {
      expire(nowMillis);
      outstanding -= bytes;
      recentBytes += bytes;
      long slot = nowMillis / SLOT_MILLIS;
      boolean sameSlot = !recent.isEmpty() && recent.getLast().slot == slot;
      recent.add(new Settled(slot, bytes + (sameSlot ? recent.removeLast().bytes : 0)));
    }
  }

  /** Returns whether so little is outstanding that there is no need to look for what is settled. */
  boolean isWithinFixedPart() {
    return outstanding <= fixedBytes;
  }

  boolean isUsedUp(long nowMillis) {
    expire(nowMillis);
    return outstanding - recentBytes > fixedBytes;
  }

  private void expire(long nowMillis) {
    while (!recent.isEmpty() && nowMillis / SLOT_MILLIS - recent.getFirst().slot >= recentSlots) {
      recentBytes -= recent.remove().bytes;
    }
  }
}
