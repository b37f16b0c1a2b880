package dev.millrace.internal.runtime;

import dev.millrace.internal.task.TaskClock;

/**
 * Keeps an instance's threads from opening transactions for a moment, so that a snapshot finds none
 * open. A pause ends by itself, since the snapshot's process may die. The class is thread-safe.
 */
public final class Pause {
  public static final long LONGEST_MILLIS = 1000;

  /** A thread that is paused looks this often whether it still is. */
  static final long CHECK_MILLIS = 10;

  private final TaskClock clock;
  private long lastRequest;
  private volatile long untilMillis = Long.MIN_VALUE;

  Pause(TaskClock clock) {
    this.clock = clock;
  }

  /** Takes the number of the request that stands, or 0 if none does. Each request acts once. */
  public synchronized void follow(long request) {
    if (request != lastRequest) {
      lastRequest = request;
      untilMillis = request == 0 ? Long.MIN_VALUE : clock.millis() + LONGEST_MILLIS;
    }
  }

  boolean isOn() {
    long until = untilMillis;
    if (until == Long.MIN_VALUE) {
      return false;
    }
    // The upper bound ends the pause if the clock is set back.
    long left = until - clock.millis();
    return left > 0 && left <= LONGEST_MILLIS;
  }
}
