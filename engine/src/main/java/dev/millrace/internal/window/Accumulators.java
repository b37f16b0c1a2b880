package dev.millrace.internal.window;

import dev.millrace.internal.task.Untyped;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Combine.CombineFn;
import org.apache.beam.sdk.transforms.Count;
import org.jspecify.annotations.Nullable;

/** A CombineFn's accumulators, numbered from 0. */
sealed interface Accumulators {
  /** Gives a number a new accumulator. Lower numbers need not have one. */
  void create(int number);

  void addInput(int number, @Nullable Object input);

  Object get(int number);

  static Accumulators of(CombineFn<Object, Object, ?> fn) {
    Object declared = fn;
    return declared instanceof Combine.BinaryCombineLongFn
            || declared.getClass() == Count.combineFn().getClass()
        ? new OfLongs(Untyped.cast(fn))
        : new OfObjects(fn, new ArrayList<>());
  }

  /** The accumulators of any function. */
  record OfObjects(CombineFn<Object, Object, ?> fn, List<Object> all) implements Accumulators {
    private static final Object NONE = new Object();

    @Override
    public void create(int number) {
      while (all.size() <= number) {
        all.add(NONE);
      }
      all.set(number, fn.createAccumulator());
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Storing a reference costs a write barrier.
    public void addInput(int number, @Nullable Object input) {
      Object before = all.get(number);
      Object after = fn.addInput(before, input);
      if (after != before) {
        all.set(number, after);
      }
    }

    @Override
    public Object get(int number) {
      return all.get(number);
    }
  }

  /** Those of Count, and of Sum, Min and Max of longs: arrays of one, which share an array here. */
  final class OfLongs implements Accumulators {
    private final CombineFn<Object, long[], ?> fn;
    private long[] all = new long[4];

    private OfLongs(CombineFn<Object, long[], ?> fn) {
      this.fn = fn;
    }

    @Override
    public void create(int number) {
      if (number >= all.length) {
        all = Arrays.copyOf(all, 2 * number);
      }
      all[number] = fn.createAccumulator()[0];
    }

    @Override
    public void addInput(int number, @Nullable Object input) {
      all[number] = fn.addInput(get(number), input)[0];
    }

    @Override
    public long[] get(int number) {
      return new long[] {all[number]};
    }
  }
}
