package dev.millrace.internal.joins;

import org.jspecify.annotations.Nullable;

/**
 * Matches the elements of one stream with those of the other, for one key. No element is marked as
 * matched. The other's are kept for long enough to look again when an element's window closes.
 *
 * @param bounds the window as this side sees it
 * @param keepsUnmatched whether an element that matches nothing has a result
 */
record Matcher<A, B>(
    Sides.Side<A> side,
    Timeline<A> own,
    Timeline<B> other,
    Bounds bounds,
    boolean keepsUnmatched,
    Results<A, B> results) {

  /** Takes the results, with this side's value first. */
  interface Results<A, B> {
    void emit(@Nullable A own, @Nullable B other, long time);
  }

  /** Returns the matcher of the other stream's elements. */
  Matcher<B, A> mirrored(Sides.Side<B> otherSide, boolean otherKeepsUnmatched) {
    return new Matcher<>(
        otherSide,
        /* own= */ other,
        /* other= */ own,
        bounds.mirrored(),
        otherKeepsUnmatched,
        (b, a, time) -> results.emit(a, b, time));
  }

  /**
   * Stores an element and emits its pairs. If its window has closed, a match may have expired, so
   * it is not said to have none.
   */
  void add(long time, A value, long passed) {
    boolean matched = false;
    for (Entry<B> match : other.between(time - bounds.before(), time + bounds.after())) {
      results.emit(value, match.value(), Math.max(time, match.time()));
      matched = true;
    }
    own.add(time, value);
    if (!matched && bounds.closesAt(time) <= passed) {
      Dropped.LATE.inc();
    } else if (!matched && keepsUnmatched) {
      side.undecided = Math.min(side.undecided, time);
    }
  }

  /** Emits the elements whose windows have closed with no match, in at most this many steps. */
  void close(long passed, long steps) {
    for (long step = 0; step < steps && bounds.closesAt(side.undecided) <= passed; step++) {
      long time = side.undecided;
      long match = other.firstFrom(time - bounds.before());
      if (match <= time + bounds.after()) {
        side.undecided = own.firstFrom(match + bounds.before() + 1);
      } else {
        // An upgrade may have made this an inner join.
        if (keepsUnmatched) {
          own.between(time, time).forEach(element -> results.emit(element.value(), null, time));
        }
        side.undecided = own.firstFrom(time + 1);
      }
    }
  }

  /** Deletes one batch of the elements before a time. */
  void expire(long before) {
    own.removeUpTo(own.batchEnd(before - 1));
  }
}
