package dev.millrace.internal.window;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.state.Bag;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.beam.runners.core.ReduceFn;
import org.apache.beam.runners.core.SystemReduceFn;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.VoidCoder;
import org.apache.beam.sdk.transforms.Combine.CombineFn;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.util.AppliedCombineFn;
import org.apache.beam.sdk.util.SerializableUtils;
import org.jspecify.annotations.Nullable;

/** The way in which a window keeps its values: all of them, or their merged accumulator. */
public sealed interface Reduction {
  /**
   * Returns the function with which Beam's ReduceFnRunner keeps the values, for a {@link
   * TriggeredOperator}.
   */
  ReduceFn<Object, Object, Object, BoundedWindow> reduceFn();

  /** Returns what a {@link DirectOperator} stores after one more encoded value. */
  byte[] add(byte @Nullable [] stored, byte[] value);

  /** Returns the pane's value for a {@link DirectOperator}, and discards what was stored. */
  Object extract(byte[] stored);

  /** Returns the values, or the one accumulator, that a {@link DirectOperator} has stored. */
  Iterable<Object> peek(byte[] stored);

  static Reduction grouping(TaskContext task, Step.Group step) {
    return new Grouping(task, Untyped.cast(step.shuffle().valueCoder()));
  }

  static Reduction combining(TaskContext task, Step.Reduce step) {
    Coder<Object> coder = Untyped.cast(step.shuffle().valueCoder());
    return new Combining(
        Untyped.cast(SerializableUtils.clone(step.fn())),
        coder,
        task.application().coders().stored(coder));
  }

  /** The reduction of a GroupByKey, which keeps all values. */
  record Grouping(TaskContext task, Coder<Object> coder) implements Reduction {
    @Override
    public ReduceFn<Object, Object, Object, BoundedWindow> reduceFn() {
      return Untyped.cast(SystemReduceFn.buffering(coder));
    }

    @Override
    public byte[] add(byte @Nullable [] stored, byte[] value) {
      return Bag.orEmpty(stored).with(value, task.storage());
    }

    @Override
    public Object extract(byte[] stored) {
      new Bag(stored).discard(task.storage());
      return peek(stored);
    }

    @Override
    public Iterable<Object> peek(byte[] stored) {
      return new Bag(stored).read(task.application().coders().stored(coder), task.storage());
    }
  }

  /** The second half of a Combine. Its values are accumulators. */
  record Combining(CombineFn<?, Object, Object> fn, Coder<Object> coder, Coder<Object> storedCoder)
      implements Reduction {
    @Override
    public ReduceFn<Object, Object, Object, BoundedWindow> reduceFn() {
      return SystemReduceFn.combining(
          Untyped.cast(VoidCoder.of()),
          AppliedCombineFn.withAccumulatorCoder(new MergingFn(fn), coder));
    }

    @Override
    public byte[] add(byte @Nullable [] stored, byte[] value) {
      if (stored == null) {
        return value;
      }
      List<Object> both =
          Arrays.asList(
              ByteReader.decode(storedCoder, stored), ByteReader.decode(storedCoder, value));
      return ByteWriter.encode(storedCoder, fn.mergeAccumulators(both));
    }

    @Override
    public Object extract(byte[] stored) {
      return fn.extractOutput(ByteReader.decode(storedCoder, stored));
    }

    @Override
    public Iterable<Object> peek(byte[] stored) {
      return Collections.singletonList(ByteReader.decode(storedCoder, stored));
    }
  }
}
