package dev.millrace.internal.joins;

import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionTuple;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;
import org.jspecify.annotations.Nullable;

/**
 * Builds the steps that all joins share: both inputs go through one shuffle to a {@link JoinFn}.
 * Elements with no key go around it, or they would all meet in one task.
 *
 * @param <R> what the right input has
 * @param <V> what the results have of it
 */
final class JoinSteps<K, L, R, V> {
  private final KvCoder<K, KV<L, R>> shuffled;
  private final KvCoder<K, KV<L, V>> results;
  private final List<PCollection<KV<K, KV<L, R>>>> keyed = new ArrayList<>();
  private final List<PCollection<KV<K, KV<L, V>>>> keyless = new ArrayList<>();

  /** Takes the coders of what is shuffled, and that of the results. */
  JoinSteps(Coder<K> keys, Coder<L> left, Coder<R> right, KvCoder<K, KV<L, V>> results) {
    shuffled =
        KvCoder.of(
            JoinInputs.withoutNull(keys),
            KvCoder.of(NullableCoder.of(left), NullableCoder.of(right)));
    this.results = results;
  }

  void addLeft(PCollection<KV<K, L>> input, boolean keepsUnmatched) {
    add("Left", input, value -> KV.of(value, null), keepsUnmatched ? v -> KV.of(v, null) : null);
  }

  /**
   * Adds the right input. The function makes the result of an element with no key, if it has one.
   */
  void addRight(PCollection<KV<K, R>> input, @Nullable SerializableFunction<R, KV<L, V>> alone) {
    add("Right", input, value -> KV.of(null, value), alone);
  }

  private <T> void add(
      String name,
      PCollection<KV<K, T>> input,
      SerializableFunction<T, KV<L, R>> tagged,
      @Nullable SerializableFunction<T, KV<L, V>> alone) {
    Route<K, T, KV<L, R>, KV<L, V>> route = new Route<>(tagged, alone);
    PCollectionTuple routed =
        JoinInputs.inGlobalWindow(name + "Window", input)
            .apply(
                name, ParDo.of(route).withOutputTags(route.keyed, TupleTagList.of(route.keyless)));
    keyed.add(routed.get(route.keyed).setCoder(shuffled));
    PCollection<KV<K, KV<L, V>>> unmatched = routed.get(route.keyless).setCoder(results);
    if (alone != null) {
      keyless.add(unmatched);
    }
  }

  PCollection<KV<K, KV<L, V>>> join(JoinFn<K, L, R, V> fn) {
    // Without a tag, Beam would add the class of the function to the name that the state is under.
    TupleTag<KV<K, KV<L, V>>> main = new TupleTag<>("joined");
    PCollection<KV<K, KV<L, V>>> joined =
        PCollectionList.of(keyed)
            .apply("Both", Flatten.pCollections())
            .apply("Match", ParDo.of(fn).withOutputTags(main, TupleTagList.empty()))
            .get(main)
            .setCoder(results);
    return keyless.isEmpty()
        ? joined
        : PCollectionList.of(joined).and(keyless).apply("Results", Flatten.pCollections());
  }

  private static final class Route<K, T, S, O> extends DoFn<KV<K, T>, KV<K, S>> {
    private final TupleTag<KV<K, S>> keyed = new TupleTag<>("keyed");
    private final TupleTag<KV<K, O>> keyless = new TupleTag<>("keyless");
    private final SerializableFunction<T, S> tagged;
    private final @Nullable SerializableFunction<T, O> alone;

    Route(SerializableFunction<T, S> tagged, @Nullable SerializableFunction<T, O> alone) {
      this.tagged = tagged;
      this.alone = alone;
    }

    @ProcessElement
    public void process(ProcessContext context) {
      K key = context.element().getKey();
      T value = context.element().getValue();
      if (value == null) {
        Dropped.NULL_VALUE.inc();
      } else if (key != null) {
        context.output(KV.of(key, tagged.apply(value)));
      } else if (alone != null) {
        context.output(keyless, KV.of(null, alone.apply(value)));
      } else {
        Dropped.NULL_KEY.inc();
      }
    }
  }
}
