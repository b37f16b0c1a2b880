package dev.millrace.internal.joins;

import static dev.millrace.internal.joins.EventTime.NEVER;

import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.state.ValueState;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Timeline} that is kept in a value state. */
final class Head<T> {
  /** These are all the entries, in order, or else none, and the ordered list has them all. */
  final List<Entry<T>> entries = new ArrayList<>();

  long oldest = NEVER;
  long newest = -NEVER;

  static <T> Head<T> orEmpty(@Nullable Head<T> stored) {
    return stored == null ? new Head<>() : stored;
  }

  boolean isEmpty() {
    return oldest == NEVER;
  }

  boolean isInList() {
    return entries.isEmpty() && !isEmpty();
  }

  void writeTo(ValueState<Head<T>> state) {
    if (isEmpty()) {
      state.clear();
    } else {
      state.write(this);
    }
  }
}
