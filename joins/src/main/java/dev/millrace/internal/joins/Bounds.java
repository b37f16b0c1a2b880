package dev.millrace.internal.joins;

import java.io.Serializable;

/**
 * The window of a join of two streams, in milliseconds.
 *
 * @param before how much earlier than the left element the right one may be
 * @param after how much later it may be
 */
public record Bounds(long before, long after, long grace) implements Serializable {
  /** Returns the same window as the right side sees it. */
  Bounds mirrored() {
    return new Bounds(/* before= */ after, /* after= */ before, grace);
  }

  /** Returns the time after which an element of this time can get no match. */
  long closesAt(long time) {
    return time + after + grace;
  }

  /** Returns how long an element is kept, which is until the windows that cover it have closed. */
  long retention() {
    return before + after + grace;
  }
}
