package dev.millrace.joins;

import static dev.millrace.internal.joins.EventTime.millis;

import dev.millrace.internal.joins.Bounds;
import org.joda.time.Duration;

/**
 * How far apart in event time the elements of two streams may be, and still match. Both ends count.
 * A window is immutable, and every method refuses a negative duration.
 */
public final class JoinWindow {
  private final Bounds bounds;

  private JoinWindow(Bounds bounds) {
    this.bounds = bounds;
  }

  /** Returns the window that reaches this far in both directions, with no grace. */
  public static JoinWindow of(Duration difference) {
    long both = millis("A join's time difference", difference);
    return new JoinWindow(new Bounds(both, both, 0));
  }

  /** Returns a copy in which the other stream's element may be at most this much earlier. */
  public JoinWindow before(Duration difference) {
    long before = millis("A join's time before", difference);
    return new JoinWindow(new Bounds(before, bounds.after(), bounds.grace()));
  }

  /** Returns a copy in which the other stream's element may be at most this much later. */
  public JoinWindow after(Duration difference) {
    long after = millis("A join's time after", difference);
    return new JoinWindow(new Bounds(bounds.before(), after, bounds.grace()));
  }

  /** Returns a copy that stays open for this long after the watermark has passed its end. */
  public JoinWindow withGrace(Duration grace) {
    long open = millis("A join's grace", grace);
    return new JoinWindow(new Bounds(bounds.before(), bounds.after(), open));
  }

  Bounds bounds() {
    return bounds;
  }
}
