package dev.millrace.internal.window;

import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.task.Watermarks;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.transforms.Combine.CombineFn;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.TimestampCombiner;
import org.apache.beam.sdk.util.SerializableUtils;
import org.apache.beam.sdk.values.CausedByDrain;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;
import org.jspecify.annotations.Nullable;

/**
 * Adds a bundle's elements into one accumulator for each key and set of windows, before the
 * shuffle. An element in sliding windows is added once, and its accumulator travels in all of them.
 * With sessions each key has one accumulator, whose window grows for as long as the elements
 * overlap it.
 */
public final class PreCombineOperator extends Operator {
  private static final int SLOT_OVERHEAD = 128;

  /** However large the heap is, the keys must fit in one array. */
  private static final long MOST_BYTES = 1 << 30;

  private static final int SAMPLE_EVERY = 1024;

  /** The slots of the elements that are in the same windows. */
  private record Slice(
      Collection<? extends BoundedWindow> windows, long firstEnd, KeySlots slots) {}

  private final CombineFn<Object, Object, ?> fn;
  private final boolean merges;
  private final boolean inSessions;
  private final KvCoder<Object, Object> coder;
  private final TimestampCombiner timestamps;
  private final Edge output;
  private final Map<Object, Slice> slices = new LinkedHashMap<>();
  private final CombiningGain gain = new CombiningGain();
  private final ByteWriter buffer = new ByteWriter();

  private KeySlots sessions;
  private @Nullable Object lastWindows;
  private @Nullable Slice lastSlice;
  private long slots;
  private long added;
  private long keyBytes;
  private long slotBytes = SLOT_OVERHEAD;
  private long mostBytes;
  private long lateBefore = Watermarks.START;

  public PreCombineOperator(TaskContext task, Step.PreCombine step, Edge output) {
    super(task, step.name());
    fn = Untyped.cast(SerializableUtils.clone(step.fn()));
    merges = step.merges();
    inSessions = step.input().windowing().needsMerge();
    coder = Untyped.cast(step.output().coder());
    timestamps = step.input().windowing().getTimestampCombiner();
    this.output = output;
    sessions = newSlots();
    measure(0);
  }

  private KeySlots newSlots() {
    return new KeySlots(fn, timestamps, inSessions);
  }

  @Override
  public long resume(long input) {
    lateBefore = input;
    return input;
  }

  @Override
  protected void receive(WindowedValue<Object> element) {
    if (!merges || gain.skipsNext()) {
      passOn(element);
    } else if (inSessions) {
      addToSession(element);
    } else {
      addToSlice(element);
    }
  }

  private void passOn(WindowedValue<Object> element) {
    KV<Object, Object> pair = Untyped.cast(element.getValue());
    Object accumulator = fn.compact(fn.addInput(fn.createAccumulator(), pair.getValue()));
    output.emit(element.withValue(KV.of(pair.getKey(), accumulator)));
  }

  /** An element that may be late may be dropped and counted, or fire a pane of its own. */
  private boolean goesAlone(WindowedValue<Object> element, long firstEnd) {
    return firstEnd < lateBefore
        || element.causedByDrain() != CausedByDrain.NORMAL
        || (timestamps != TimestampCombiner.END_OF_WINDOW
            && element.getTimestamp().getMillis() < lateBefore);
  }

  private void addToSlice(WindowedValue<Object> element) {
    Slice slice = sliceOf(element);
    if (goesAlone(element, slice.firstEnd)) {
      passOn(element);
    } else {
      add(element, slice.slots, slotOf(element, slice.slots));
    }
    emitIfFull();
  }

  @SuppressWarnings("ReferenceEquality") // Equal windows that are not the same are looked up.
  private Slice sliceOf(WindowedValue<Object> element) {
    Object windows = RunWriter.windowsOf(element);
    if (lastSlice == null || windows != lastWindows) {
      lastSlice = slices.computeIfAbsent(windows, unused -> newSlice(element.getWindows()));
      lastWindows = windows;
    }
    return lastSlice;
  }

  private Slice newSlice(Collection<? extends BoundedWindow> windows) {
    long firstEnd = Long.MAX_VALUE;
    for (BoundedWindow window : windows) {
      firstEnd = Math.min(firstEnd, window.maxTimestamp().getMillis());
    }
    // Each window takes about as much heap as a slot, even if all its elements go alone.
    slots += windows.size();
    measure(0);
    return new Slice(windows, firstEnd, newSlots());
  }

  private void addToSession(WindowedValue<Object> element) {
    int slot = slotOf(element, sessions);
    if (!(RunWriter.onlyWindow(element) instanceof IntervalWindow window)
        || goesAlone(element, window.end().getMillis() - 1)) {
      // It must not overtake the key's earlier elements, whose session it may join.
      emitSession(slot);
      passOn(element);
    } else {
      long start = window.start().getMillis();
      long end = window.end().getMillis();
      if (!sessions.overlapsSession(slot, start, end)) {
        emitSession(slot);
      }
      add(element, sessions, slot);
      sessions.extendSession(slot, start, end);
    }
    emitIfFull();
  }

  private int slotOf(WindowedValue<Object> element, KeySlots in) {
    Object key = Untyped.<KV<Object, Object>>cast(element.getValue()).getKey();
    int known = in.size();
    int slot = in.slotOf(buffer.reset().value(coder.getKeyCoder(), key));
    if (slot == known) {
      slots++;
      keyBytes += buffer.size();
    }
    return slot;
  }

  private void add(WindowedValue<Object> element, KeySlots in, int slot) {
    if (!in.isOpen(slot)) {
      in.open(slot, element);
      gain.countAccumulator();
    }
    in.add(slot, element, Untyped.<KV<Object, Object>>cast(element.getValue()).getValue());
    if (++added % SAMPLE_EVERY == 0 || Long.bitCount(added) == 1) {
      measure(buffer.reset().value(coder.getValueCoder(), in.accumulator(slot)).size());
    }
  }

  private void measure(long encodedBytes) {
    mostBytes = Math.min(MOST_BYTES, task.application().bufferBytes());
    slotBytes = Math.max(slotBytes, SLOT_OVERHEAD + 2 * encodedBytes);
  }

  private void emitIfFull() {
    if (slots * slotBytes + 2 * keyBytes > mostBytes) {
      // No new unit starts here, because the current one must stay whole for the other steps that
      // take it.
      gain.bufferFull(added);
      emitSlots();
    }
  }

  @Override
  protected void flush() {
    lateBefore = inputWatermark();
    task.nextUnit();
    gain.bundleEnded(added);
    emitSlots();
  }

  private void emitSlots() {
    buffer.reset(); // The buffer may hold a very large key.
    for (Slice slice : slices.values()) {
      for (int slot = 0; slot < slice.slots.size(); slot++) {
        emit(slice.slots, slot, slice.windows);
      }
    }
    for (int slot = 0; slot < sessions.size(); slot++) {
      emitSession(slot);
    }
    slices.clear();
    sessions = newSlots();
    lastSlice = null;
    slots = 0;
    added = 0;
    keyBytes = 0;
    slotBytes = SLOT_OVERHEAD;
  }

  private void emitSession(int slot) {
    if (sessions.isOpen(slot)) {
      sessions.close(slot);
      emit(sessions, slot, List.of(sessions.session(slot)));
    }
  }

  private void emit(KeySlots from, int slot, Collection<? extends BoundedWindow> windows) {
    Object key = from.key(slot).value(coder.getKeyCoder());
    KV<Object, Object> pair = KV.of(key, fn.compact(from.accumulator(slot)));
    output.emit(WindowedValues.of(pair, from.timestamp(slot), windows, from.pane(slot)));
  }
}
