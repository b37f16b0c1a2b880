package dev.millrace.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.store.RowHeap;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.beam.runners.core.StateNamespace;
import org.apache.beam.runners.core.TimerInternals.TimerData;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.values.CausedByDrain;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The timers of all keys of a task, in the order in which they fire.
 *
 * <p>A timer's identity is its domain's code and four key parts: key, namespace, family and id.
 * {@code TIMER | identity} holds its time and output time. {@code TIMER_QUEUE | domain | time |
 * output time | identity} holds those of the four parts that were hashed.
 */
public final class Timers {
  /** A time domain's stored code is its index in this list. */
  private static final List<TimeDomain> DOMAINS =
      List.of(
          TimeDomain.EVENT_TIME,
          TimeDomain.PROCESSING_TIME,
          TimeDomain.SYNCHRONIZED_PROCESSING_TIME);

  /** In a key of the queue, the two times and the identity start at these offsets. */
  private static final int TIMES = 3;

  private static final int IDENTITY = TIMES + 16;

  /** A timer from the head of the queue. */
  public record Fired(byte[] key, TimerData timer) {}

  private final Rows rows;
  private final Namespaces namespaces;
  private final @Nullable CountedHolds holds;
  private final List<RowHeap> queues = new ArrayList<>();

  /**
   * Opens a task's timers.
   *
   * @param holds the set to which each timer adds its output time, or null if timers hold nothing
   */
  public Timers(Rows rows, Namespaces namespaces, @Nullable CountedHolds holds) {
    this.rows = rows;
    this.namespaces = namespaces;
    this.holds = holds;
    for (int code = 0; code < DOMAINS.size(); code++) {
      queues.add(new RowHeap(rows, Table.TIMER_QUEUE.key().u8(code).toArray()));
    }
  }

  /** Sets or moves a timer. Setting it as it already is writes nothing. */
  public void set(byte[] key, TimerData timer) {
    int domain = DOMAINS.indexOf(timer.getDomain());
    byte[][] parts = parts(key, timer.getNamespace(), timer.getTimerFamilyId(), timer.getTimerId());
    byte[] row = timerKey(domain, parts);
    long output = timer.getOutputTimestamp().getMillis();
    byte[] times =
        new ByteWriter(16).sortable(timer.getTimestamp().getMillis()).sortable(output).toArray();
    byte[] old = rows.get(row);
    if (Arrays.equals(old, times)) {
      return;
    }
    if (old != null) {
      dequeue(domain, row, old);
    }
    ByteWriter hashedParts = new ByteWriter(0);
    for (byte[] part : parts) {
      hashedParts.keyPartIfHashed(part);
    }
    rows.put(row, times);
    queues.get(domain).insert(queueKey(domain, row, times), hashedParts.toArray());
    if (holds != null) {
      holds.add(output);
    }
  }

  public void delete(
      byte[] key, StateNamespace namespace, String family, String id, TimeDomain domain) {
    int code = DOMAINS.indexOf(domain);
    byte[] row = timerKey(code, parts(key, namespace, family, id));
    byte[] times = rows.get(row);
    if (times != null) {
      dequeue(code, row, times);
      rows.delete(row);
    }
  }

  /** Deletes all of a key's timers in one namespace and domain. */
  public void deleteAll(byte[] key, StateNamespace namespace, TimeDomain domain) {
    int code = DOMAINS.indexOf(domain);
    if (queues.get(code).leastKey() == null) {
      return;
    }
    byte[] prefix = timerKey(code, new byte[][] {key, namespaces.encode(namespace)});
    for (Iterator<StoredRow> found = rows.withPrefix(prefix); found.hasNext(); ) {
      StoredRow row = found.next();
      dequeue(code, row.key(), row.value());
      rows.delete(row.key());
    }
  }

  /** Returns the time of a domain's first timer, or {@link Long#MAX_VALUE} if it has none. */
  public long next(TimeDomain domain) {
    byte[] first = queues.get(DOMAINS.indexOf(domain)).leastKey();
    return first == null ? Long.MAX_VALUE : new ByteReader(first, TIMES).sortable();
  }

  /** Returns a domain's first timer, which must exist. */
  public Fired first(TimeDomain domain, CausedByDrain cause) {
    int code = DOMAINS.indexOf(domain);
    return decode(requireNonNull(queues.get(code).leastKey()), domain, cause);
  }

  private Fired decode(byte[] queued, TimeDomain domain, CausedByDrain cause) {
    ByteReader hashedParts = new ByteReader(requireNonNull(rows.get(queued)));
    ByteReader in = new ByteReader(queued, TIMES);
    Instant time = Instant.ofEpochMilli(in.sortable());
    Instant output = Instant.ofEpochMilli(in.sortable());
    in.u8();
    byte[] key = in.keyPart(hashedParts);
    StateNamespace namespace = namespaces.decode(in.keyPart(hashedParts));
    String family = new String(in.keyPart(hashedParts), UTF_8);
    String id = new String(in.keyPart(hashedParts), UTF_8);
    return new Fired(key, TimerData.of(id, family, namespace, time, output, domain, cause));
  }

  /** Returns a key's timers, but no more than the limit. */
  public List<TimerData> of(byte[] key, int limit) {
    List<TimerData> found = new ArrayList<>();
    for (int code = 0; code < DOMAINS.size(); code++) {
      Iterator<StoredRow> ofKey = rows.withPrefix(timerKey(code, new byte[][] {key}));
      while (found.size() < limit && ofKey.hasNext()) {
        StoredRow row = ofKey.next();
        byte[] queued = queueKey(code, row.key(), row.value());
        found.add(decode(queued, DOMAINS.get(code), CausedByDrain.NORMAL).timer());
      }
    }
    return found;
  }

  /** Deletes a domain's first timer, which must exist. */
  public void removeFirst(TimeDomain domain) {
    int code = DOMAINS.indexOf(domain);
    byte[] first = requireNonNull(queues.get(code).leastKey());
    byte[] row = Table.TIMER.key().raw(Arrays.copyOfRange(first, IDENTITY, first.length)).toArray();
    dequeue(code, row, Arrays.copyOfRange(first, TIMES, IDENTITY));
    rows.delete(row);
  }

  /** Passes over a domain's first timer until {@link #rewind}. It keeps its rows and its hold. */
  public void skipFirst(TimeDomain domain) {
    queues.get(DOMAINS.indexOf(domain)).skipLeast();
  }

  public void rewind() {
    queues.forEach(RowHeap::rewind);
  }

  private void dequeue(int domain, byte[] row, byte[] times) {
    queues.get(domain).delete(queueKey(domain, row, times));
    if (holds != null) {
      holds.remove(new ByteReader(times, 8).sortable());
    }
  }

  private byte[][] parts(byte[] key, StateNamespace namespace, String family, String id) {
    return new byte[][] {
      key, namespaces.encode(namespace), family.getBytes(UTF_8), id.getBytes(UTF_8)
    };
  }

  private static byte[] timerKey(int domain, byte[][] parts) {
    ByteWriter key = Table.TIMER.key().u8(domain);
    for (byte[] part : parts) {
      key.keyPart(part);
    }
    return key.toArray();
  }

  private static byte[] queueKey(int domain, byte[] timerKey, byte[] times) {
    ByteWriter key = Table.TIMER_QUEUE.key().u8(domain).raw(times);
    key.write(timerKey, 2, timerKey.length - 2);
    return key.toArray();
  }
}
