package dev.millrace.internal.joins;

import java.util.Map;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PValue;
import org.apache.beam.sdk.values.TupleTag;

/** The join of two streams. */
public final class StreamJoin<K, L, R>
    extends PTransform<PCollection<KV<K, L>>, PCollection<KV<K, KV<L, R>>>> {
  private final JoinKind kind;
  private final transient PCollection<KV<K, R>> other;
  private final Bounds bounds;

  public StreamJoin(JoinKind kind, PCollection<KV<K, R>> other, Bounds bounds) {
    this.kind = kind;
    this.other = other;
    this.bounds = bounds;
  }

  @Override
  public Map<TupleTag<?>, PValue> getAdditionalInputs() {
    return Map.of(new TupleTag<>("other"), other);
  }

  @Override
  public PCollection<KV<K, KV<L, R>>> expand(PCollection<KV<K, L>> stream) {
    Coder<K> keys = JoinInputs.coderOf(stream).getKeyCoder();
    Coder<L> left = JoinInputs.withoutNull(JoinInputs.coderOf(stream).getValueCoder());
    Coder<R> right = JoinInputs.withoutNull(JoinInputs.coderOf(other).getValueCoder());
    KvCoder<K, KV<L, R>> results =
        KvCoder.of(
            nullableIf(kind.keepsRight(), keys),
            KvCoder.of(nullableIf(kind.keepsRight(), left), nullableIf(kind.keepsLeft(), right)));
    JoinSteps<K, L, R, R> steps = new JoinSteps<>(keys, left, right, results);
    steps.addLeft(stream, kind.keepsLeft());
    steps.addRight(other, kind.keepsRight() ? value -> KV.of(null, value) : null);
    return JoinInputs.windowedAs(stream, steps.join(new StreamJoinFn<>(kind, bounds, left, right)));
  }

  private static <T> Coder<T> nullableIf(boolean nullable, Coder<T> coder) {
    return nullable ? NullableCoder.of(coder) : coder;
  }
}
