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
import org.jspecify.annotations.Nullable;

/** The join of a stream with a table. */
public final class TableJoin<K, L, R>
    extends PTransform<PCollection<KV<K, L>>, PCollection<KV<K, KV<L, R>>>> {
  private final JoinKind kind;
  private final transient PCollection<KV<K, Change<R>>> table;
  private final @Nullable History history;

  /** Joins with the latest rows, unless there is a history. */
  public TableJoin(JoinKind kind, PCollection<KV<K, Change<R>>> table, @Nullable History history) {
    this.kind = kind;
    this.table = table;
    this.history = history;
  }

  @Override
  public Map<TupleTag<?>, PValue> getAdditionalInputs() {
    return table.expand();
  }

  @Override
  public PCollection<KV<K, KV<L, R>>> expand(PCollection<KV<K, L>> stream) {
    Coder<K> keys = JoinInputs.coderOf(stream).getKeyCoder();
    Coder<L> left = JoinInputs.withoutNull(JoinInputs.coderOf(stream).getValueCoder());
    ChangeCoder<R> changes = (ChangeCoder<R>) JoinInputs.coderOf(table).getValueCoder();
    Coder<R> right = kind.keepsLeft() ? NullableCoder.of(changes.values()) : changes.values();
    JoinSteps<K, L, Change<R>, R> steps =
        new JoinSteps<>(keys, left, changes, KvCoder.of(keys, KvCoder.of(left, right)));
    steps.addLeft(stream, kind.keepsLeft());
    steps.addRight(table, null);
    return JoinInputs.windowedAs(
        stream,
        steps.join(
            history == null
                ? new LatestRowFn<>(kind, left, changes)
                : new VersionedRowFn<>(kind, history, left, changes)));
  }
}
