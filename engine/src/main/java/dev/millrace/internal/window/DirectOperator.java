package dev.millrace.internal.window;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.Triggers;
import dev.millrace.internal.shuffle.ReceivingOperator;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.PaneInfo;
import org.apache.beam.sdk.values.CausedByDrain;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.ValueKind;
import org.apache.beam.sdk.values.WindowedValues;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Groups or combines where each window fires once, at its end (see {@link Triggers#isDirect}). It
 * needs no timer, hold or trigger state: rows are in firing order, and the first row's window holds
 * the watermark.
 *
 * <p>The row {@code WINDOW | window's last instant | window | key}, with two key parts, holds a
 * byte that is 1 if a value was caused by a drain, those of the parts that were hashed, and what
 * the {@link Reduction} stores.
 */
public final class DirectOperator extends ReceivingOperator {
  private final Reduction reduction;
  private final Coder<Object> keyCoder;
  private final Edge output;
  private final ByteWriter buffer = new ByteWriter();

  private @Nullable BoundedWindow window;
  private byte[] windowBytes = {};
  private long windowEnd;

  /** No row's window ends before this time. */
  private long firstEnd;

  /**
   * This iterates over the rows from {@link #firstEnd} on while they fire. No input is taken
   * meanwhile.
   */
  private @Nullable Iterator<StoredRow> firing;

  private @Nullable StoredRow next;

  public DirectOperator(TaskContext task, Step.Receiving step, Reduction reduction, Edge output) {
    super(task, step);
    this.reduction = reduction;
    this.keyCoder = requireNonNull(coding.key());
    this.output = output;
    advance(task.rows().withPrefix(Table.WINDOW.key().toArray()));
  }

  @Override
  protected void take(RunReader entry) {
    for (BoundedWindow each : entry.windows()) {
      if (each != window) {
        setWindow(each, ByteWriter.encode(coding.window(), each));
      }
      if (windowEnd < upstreamWatermark() || upstreamWatermark() >= Watermarks.END) {
        task.dropLate();
      } else {
        add(entry);
      }
    }
  }

  private void setWindow(BoundedWindow decoded, byte[] encoded) {
    window = decoded;
    windowBytes = encoded;
    windowEnd = decoded.maxTimestamp().getMillis();
  }

  private void add(RunReader entry) {
    byte[] key = entry.keyBytes();
    byte[] row =
        Table.WINDOW.key(buffer).sortable(windowEnd).keyPart(windowBytes).keyPart(key).toArray();
    byte[] old = task.rows().get(row);
    boolean drain = entry.cause() != CausedByDrain.NORMAL || (old != null && old[0] == 1);
    buffer.reset().u8(drain ? 1 : 0).keyPartIfHashed(windowBytes).keyPartIfHashed(key);
    byte[] stored = old == null ? null : Arrays.copyOfRange(old, buffer.size(), old.length);
    task.rows().put(row, buffer.raw(reduction.add(stored, entry.valueBytes())).toArray());
    firstEnd = Math.min(firstEnd, windowEnd);
  }

  private boolean isBehind() {
    long watermark = upstreamWatermark();
    return firstEnd < (watermark >= Watermarks.END ? Long.MAX_VALUE : watermark);
  }

  @Override
  public boolean catchUp() {
    if (!isBehind()) {
      return true;
    }
    if (firing == null) {
      byte[] from = Table.WINDOW.key().sortable(firstEnd).toArray();
      firing = task.rows().range(from, ByteKey.afterPrefix(Table.WINDOW.key().toArray()));
      advance(firing);
    }
    for (boolean hasTime = true; isBehind(); hasTime = task.hasTime()) {
      if (!hasTime) {
        return false;
      }
      fire(requireNonNull(next));
      advance(firing);
    }
    firing = null;
    return true;
  }

  private void advance(Iterator<StoredRow> rows) {
    next = rows.hasNext() ? rows.next() : null;
    firstEnd = next == null ? Long.MAX_VALUE : Table.read(next.key()).sortable();
  }

  private void fire(StoredRow row) {
    ByteReader key = Table.read(row.key());
    ByteReader value = new ByteReader(row.value());
    Instant end = Instant.ofEpochMilli(key.sortable());
    CausedByDrain cause = value.u8() == 1 ? CausedByDrain.CAUSED_BY_DRAIN : task.cause();
    byte[] encoded = key.keyPart(value);
    if (window == null || !Arrays.equals(encoded, windowBytes)) {
      setWindow(ByteReader.decode(coding.window(), encoded), encoded);
    }
    KV<Object, Object> pane =
        KV.of(ByteReader.decode(keyCoder, key.keyPart(value)), reduction.extract(value.rest()));
    task.rows().delete(row.key());
    task.nextUnit();
    output.emit(
        WindowedValues.of(
            pane,
            end,
            List.of(requireNonNull(window)),
            PaneInfo.ON_TIME_AND_ONLY_FIRING,
            null,
            null,
            cause,
            null,
            ValueKind.INSERT));
  }

  /**
   * Shows what a key has in each open window, and changes nothing. It looks at no more than {@code
   * limit} of the task's windows, and returns whether those were all.
   */
  public boolean peek(byte[] key, int limit, BiConsumer<BoundedWindow, Iterable<?>> reader) {
    byte[] from = Table.WINDOW.key().sortable(firstEnd).toArray();
    byte[] to = ByteKey.afterPrefix(Table.WINDOW.key().toArray());
    for (int seen = 0; ; seen++) {
      Iterator<StoredRow> rows = task.rows().range(from, to);
      if (!rows.hasNext() || seen == limit) {
        return !rows.hasNext();
      }
      StoredRow any = rows.next();
      ByteReader parts = Table.read(any.key());
      long end = parts.sortable();
      byte[] encoded = parts.keyPart(new ByteReader(any.value(), 1));
      ByteWriter prefix = Table.WINDOW.key().sortable(end).keyPart(encoded);
      from = ByteKey.afterPrefix(prefix.toArray());
      byte[] row = task.rows().get(prefix.keyPart(key).toArray());
      if (row != null) {
        int start = buffer.reset().u8(0).keyPartIfHashed(encoded).keyPartIfHashed(key).size();
        reader.accept(
            ByteReader.decode(coding.window(), encoded),
            reduction.peek(Arrays.copyOfRange(row, start, row.length)));
      }
    }
  }

  @Override
  public long dueIn() {
    return isBehind() ? 0 : NEVER;
  }

  @Override
  protected long hold() {
    return Math.min(upstreamWatermark(), firstEnd);
  }
}
