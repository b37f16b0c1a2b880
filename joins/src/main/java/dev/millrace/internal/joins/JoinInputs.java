package dev.millrace.internal.joins;

import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.WindowingStrategy;

/** Checks a join's inputs, and takes their windows off and puts them back. */
final class JoinInputs {
  private JoinInputs() {}

  static <K, V> KvCoder<K, V> coderOf(PCollection<KV<K, V>> input) {
    if (input.getCoder() instanceof KvCoder<K, V> pairs) {
      return pairs;
    }
    throw new IllegalArgumentException(
        "'%s' cannot be joined, because its coder %s does not tell keys from values. Give it a KvCoder with setCoder."
            .formatted(input.getName(), input.getCoder()));
  }

  /** No null is stored, so the state stays the same whether or not an input's coder allows them. */
  static <T> Coder<T> withoutNull(Coder<T> coder) {
    return coder instanceof NullableCoder<T> nullable ? nullable.getValueCoder() : coder;
  }

  /**
   * Puts an input into the global window, with a trigger that lets it be flattened with another.
   */
  static <T> PCollection<T> inGlobalWindow(String name, PCollection<T> input) {
    WindowingStrategy<?, ?> windowing = input.getWindowingStrategy();
    if (windowing.equals(WindowingStrategy.globalDefault())) {
      return input;
    }
    WindowFn<?, ?> windows = windowing.getWindowFn();
    if (!windows.isNonMerging() || !windows.assignsToOneWindow()) {
      throw new IllegalArgumentException(
          ("'%s' cannot be joined in its %s, which overlap or merge. Apply those windows after the"
                  + " join, or put it into GlobalWindows before.")
              .formatted(input.getName(), windows.getClass().getSimpleName()));
    }
    return input
        .apply(name, Window.<T>into(new GlobalWindows()))
        .setWindowingStrategyInternal(WindowingStrategy.globalDefault());
  }

  /** Gives the results the windows, trigger and lateness of an input. */
  @SuppressWarnings("unchecked") // Windows that hold each element once go by its timestamp.
  static <T> PCollection<T> windowedAs(PCollection<?> input, PCollection<T> results) {
    WindowingStrategy<?, ?> windowing = input.getWindowingStrategy();
    return windowing.equals(WindowingStrategy.globalDefault())
        ? results
        : results
            .apply("Windows", Window.into((WindowFn<T, ?>) windowing.getWindowFn()))
            .setWindowingStrategyInternal(windowing);
  }
}
