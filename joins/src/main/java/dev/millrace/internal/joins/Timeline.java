package dev.millrace.internal.joins;

import static dev.millrace.internal.joins.EventTime.NEVER;

import java.util.Iterator;
import java.util.List;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One key's values in the order of their times, and of their arrival among equals. A few stay in
 * the {@link Head}, which costs one read and no scan. Those of a busy key move to an ordered list,
 * so that no call depends on their number. The caller stores the head. Ranges include both ends.
 */
final class Timeline<T> {
  /** One timer handles about this many entries, so that a busy key does not hold up the others. */
  static final int BATCH = 1000;

  private static final int HEAD_ENTRIES = 16;
  private static final int HEAD_BYTES = 4096;

  /** A search backwards looks this many times further at each step. */
  private static final int SEARCH_GROWTH = 8;

  private final Head<T> head;
  private final OrderedListState<T> list;

  Timeline(Head<T> head, OrderedListState<T> list) {
    this.head = head;
    this.list = list;
  }

  Head<T> head() {
    return head;
  }

  /** Returns the first entry's time, or {@link EventTime#NEVER}. */
  long oldest() {
    return head.oldest;
  }

  /** Returns the last entry's time, or the negative of {@link EventTime#NEVER}. */
  long newest() {
    return head.newest;
  }

  void add(long time, T value) {
    if (isHeadFull()) {
      head.entries.forEach(entry -> addToList(entry.time(), entry.value()));
      head.entries.clear();
    }
    if (head.isInList()) {
      addToList(time, value);
    } else {
      head.entries.add(countUpTo(time), new Entry<>(time, value));
    }
    head.oldest = Math.min(head.oldest, time);
    head.newest = Math.max(head.newest, time);
  }

  /** Puts a value in the place of the one entry that has this time. */
  void replace(long time, T value) {
    if (head.isInList()) {
      list.clearRange(Instant.ofEpochMilli(time), Instant.ofEpochMilli(time + 1));
      addToList(time, value);
    } else {
      head.entries.set(countUpTo(time) - 1, new Entry<>(time, value));
    }
  }

  private boolean isHeadFull() {
    int bytes = 0;
    for (Entry<T> entry : head.entries) {
      bytes += entry.storedBytes();
    }
    return head.entries.size() >= HEAD_ENTRIES || bytes > HEAD_BYTES;
  }

  private void addToList(long time, T value) {
    list.add(TimestampedValue.of(value, Instant.ofEpochMilli(time)));
  }

  private int countUpTo(long time) {
    int count = head.entries.size();
    while (count > 0 && head.entries.get(count - 1).time() > time) {
      count--;
    }
    return count;
  }

  /** Returns the entries of a range. The timeline must not change while they are in use. */
  Iterable<Entry<T>> between(long from, long to) {
    long first = Math.max(from, head.oldest);
    long last = Math.min(to, head.newest);
    if (first > last) {
      return List.of();
    }
    if (!head.isInList()) {
      return head.entries.subList(countUpTo(first - 1), countUpTo(last));
    }
    Iterable<TimestampedValue<T>> stored =
        list.readRange(Instant.ofEpochMilli(first), Instant.ofEpochMilli(last + 1));
    return () ->
        StreamSupport.stream(stored.spliterator(), false)
            .map(found -> new Entry<>(found.getTimestamp().getMillis(), found.getValue()))
            .iterator();
  }

  /** Returns the first time at or after this one that has an entry, or {@link EventTime#NEVER}. */
  long firstFrom(long from) {
    if (from <= head.oldest) {
      return head.oldest;
    }
    Iterator<Entry<T>> later = between(from, NEVER).iterator();
    return later.hasNext() ? later.next().time() : NEVER;
  }

  /** Returns the last entry at or before a time. An ordered list can only be read forwards. */
  @Nullable Entry<T> lastUpTo(long time) {
    Entry<T> last = null;
    long to = Math.min(time, head.newest);
    for (long span = head.isInList() ? 1 : NEVER; last == null && to >= head.oldest; ) {
      for (Entry<T> entry : between(to - span + 1, to)) {
        last = entry;
      }
      to -= span;
      span = Math.min(span, NEVER / SEARCH_GROWTH) * SEARCH_GROWTH;
    }
    return last;
  }

  /** Returns the time, no later than the given one, up to which there is one batch of entries. */
  long batchEnd(long until) {
    if (head.isInList()) {
      int count = 0;
      for (Entry<T> entry : between(head.oldest, until)) {
        if (++count == BATCH) {
          return entry.time();
        }
      }
    }
    return until;
  }

  void removeUpTo(long time) {
    if (time < head.oldest) {
      return;
    }
    long next = firstFrom(time + 1);
    if (!head.isInList()) {
      head.entries.subList(0, countUpTo(time)).clear();
    } else if (next == NEVER) {
      list.clear();
    } else {
      list.clearRange(Instant.ofEpochMilli(head.oldest), Instant.ofEpochMilli(time + 1));
    }
    head.oldest = next;
    head.newest = next == NEVER ? -NEVER : head.newest;
    if (head.isInList() && head.oldest == head.newest) {
      takeBackOnlyEntry();
    }
  }

  /** A table's key ends up with one version, which should not cost a scan for ever. */
  private void takeBackOnlyEntry() {
    Iterator<Entry<T>> left = between(head.oldest, head.newest).iterator();
    Entry<T> first = left.next();
    if (!left.hasNext()) {
      list.clear();
      head.entries.add(first);
    }
  }
}
