package dev.millrace.internal.joins;

import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** Arithmetic on event time in milliseconds, and the timers that follow from it. */
public final class EventTime {
  /** This stands for no time at all. It is later than any, and a few durations can be added. */
  static final long NEVER = 1L << 60;

  static final long START = BoundedWindow.TIMESTAMP_MIN_VALUE.getMillis();

  /** No timer can be set later than this. */
  private static final long END = GlobalWindow.INSTANCE.maxTimestamp().getMillis();

  /** A duration of this length spans all of Beam's time. */
  private static final long LONGEST = 1L << 55;

  private EventTime() {}

  /** Returns the length of a user's duration, cut so that no sum overflows. */
  public static long millis(String what, Duration duration) {
    if (duration.getMillis() < 0) {
      throw new IllegalArgumentException(what + " cannot be negative, but is " + duration + ".");
    }
    return Math.min(duration.getMillis(), LONGEST);
  }

  /**
   * Returns the last time that the watermark has passed. A portable runner's harness does not know
   * the watermark, and gives the time before the current element's or timer's.
   */
  static long passed(Timer timer) {
    return timer.getCurrentRelativeTime().getMillis() - 1;
  }

  /** Returns the last time that is over as a timer fires. After the last timer, all are. */
  static long passed(Timer timer, Instant fired) {
    return isLast(fired) ? NEVER - 1 : Math.max(fired.getMillis(), passed(timer));
  }

  /** Returns whether no timer can follow this one, which must then do all that is left. */
  static boolean isLast(Instant fired) {
    return fired.getMillis() >= END;
  }

  /** Sets a timer, which keeps the output's watermark at or before the hold until it fires. */
  static void set(Timer timer, long time, long hold) {
    long due = Math.min(time, END);
    timer
        .withOutputTimestamp(Instant.ofEpochMilli(Math.min(hold, due)))
        .set(Instant.ofEpochMilli(due));
  }

  /** Sets a timer from its own callback. Some runners lose one that is set to the same time. */
  static void setAgain(Timer timer, Instant fired, long time, long hold) {
    if (time < NEVER && !isLast(fired)) {
      set(timer, Math.max(time, fired.getMillis() + 1), hold);
    }
  }
}
