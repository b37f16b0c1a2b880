package dev.millrace.joins;

import dev.millrace.internal.joins.JoinKind;
import dev.millrace.internal.joins.StreamJoin;
import dev.millrace.internal.joins.TableJoin;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.jspecify.annotations.Nullable;

/**
 * Joins a keyed stream with a {@link Table} or with another stream.
 *
 * <pre>{@code
 * orders.apply("Customer", Joins.leftJoin(customers));
 * orders.apply("Paid", Joins.join(payments, JoinWindow.of(Duration.standardMinutes(5))));
 * }</pre>
 *
 * <p>A result is the key and the pair of the two values, in which a missing side is null. Both
 * inputs are shuffled by key, so their topics need not be partitioned alike.
 *
 * <p>As in Kafka Streams, a stream's element with a null value is left out, and one with a null key
 * matches nothing. The counters {@code droppedDueToNullValue}, {@code droppedDueToNullKey} and
 * {@code droppedDueToLateness}, in the namespace {@code millrace}, count what has no result.
 *
 * <p>Windows play no part in matching, and the results get the windowing of the stream that the
 * join is applied to. An input in sliding windows or sessions is refused.
 */
public final class Joins {
  private Joins() {}

  /** Pairs each element with its key's row, at the element's timestamp, if there is such a row. */
  public static <K, L, R> PTransform<PCollection<KV<K, L>>, PCollection<KV<K, KV<L, R>>>> join(
      Table<K, R> table) {
    return new TableJoin<>(JoinKind.INNER, table.changes(), table.history());
  }

  /** Pairs each element with its key's row, or with null, at the element's timestamp. */
  public static <K, L, R>
      PTransform<PCollection<KV<K, L>>, PCollection<KV<K, KV<L, @Nullable R>>>> leftJoin(
          Table<K, R> table) {
    return new TableJoin<>(JoinKind.LEFT, table.changes(), table.history());
  }

  /**
   * Pairs each element with every element of the other stream that has its key and lies in its
   * window. A pair is emitted as soon as both have come, at the later of their timestamps.
   */
  public static <K, L, R> PTransform<PCollection<KV<K, L>>, PCollection<KV<K, KV<L, R>>>> join(
      PCollection<KV<K, R>> other, JoinWindow window) {
    return new StreamJoin<>(JoinKind.INNER, other, window.bounds());
  }

  /**
   * Joins as {@link #join(PCollection, JoinWindow)} does, and also pairs with null each element
   * that has no match when the watermark has passed its window and the grace.
   */
  public static <K, L, R>
      PTransform<PCollection<KV<K, L>>, PCollection<KV<K, KV<L, @Nullable R>>>> leftJoin(
          PCollection<KV<K, R>> other, JoinWindow window) {
    return new StreamJoin<>(JoinKind.LEFT, other, window.bounds());
  }

  /** Joins as {@link #leftJoin(PCollection, JoinWindow)} does, for the elements of both streams. */
  public static <K, L, R>
      PTransform<PCollection<KV<K, L>>, PCollection<KV<K, KV<@Nullable L, @Nullable R>>>> outerJoin(
          PCollection<KV<K, R>> other, JoinWindow window) {
    return new StreamJoin<>(JoinKind.OUTER, other, window.bounds());
  }
}
