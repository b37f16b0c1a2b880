package dev.millrace.joins;

import static dev.millrace.internal.joins.EventTime.millis;

import dev.millrace.internal.joins.Change;
import dev.millrace.internal.joins.History;
import dev.millrace.internal.joins.StreamChanges;
import dev.millrace.internal.joins.TopicChanges;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PBegin;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PInput;
import org.apache.beam.sdk.values.POutput;
import org.apache.beam.sdk.values.PValue;
import org.apache.beam.sdk.values.TupleTag;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The latest value of each key, to {@linkplain Joins join} a stream with. A null value deletes its
 * key, and a record with a null key is left out. Each join keeps the rows in its own state, divided
 * by key, so that no worker has them all.
 *
 * <p>A join's stream waits until the table is loaded. From then on an element meets the row that
 * the join has when the element arrives, unless the table is {@link #asOfEventTime}.
 */
public final class Table<K, V> implements POutput {
  private final PCollection<KV<K, Change<V>>> changes;
  private final @Nullable History history;

  private Table(PCollection<KV<K, Change<V>>> changes, @Nullable History history) {
    this.changes = changes;
    this.history = history;
  }

  /**
   * Reads a topic from its first record, whatever the read's {@code auto.offset.reset} and
   * timestamp policy. The table is loaded when it has all that the topic had at the first start.
   *
   * @throws IllegalArgumentException naming an option that would leave out or reorder records
   */
  public static <K, V> PTransform<PBegin, Table<K, V>> read(KafkaIO.Read<K, V> read) {
    TopicChanges.check(read);
    return new PTransform<>("Table.read") {
      @Override
      public Table<K, V> expand(PBegin begin) {
        return new Table<>(TopicChanges.of(begin, read), null);
      }
    };
  }

  /**
   * Makes a table of a collection, in which the element with the latest timestamp counts. A bounded
   * one is loaded when it is complete, and any other when its watermark first moves.
   */
  public static <K, V> PTransform<PCollection<KV<K, V>>, Table<K, V>> fromStream() {
    return new PTransform<>("Table.fromStream") {
      @Override
      public Table<K, V> expand(PCollection<KV<K, V>> stream) {
        return new Table<>(StreamChanges.of(stream), null);
      }
    };
  }

  /**
   * Returns this table as it was at each element's timestamp, by the timestamps of its records. An
   * element waits until the watermark has passed it.
   *
   * @param history how far an element may be behind the watermark, and still find a replaced row
   */
  public Table<K, V> asOfEventTime(Duration history) {
    return asOfEventTime(history, Duration.ZERO);
  }

  /**
   * Returns the table of {@link #asOfEventTime(Duration)}, for which elements wait longer.
   *
   * @param grace how long after its timestamp a change may reach the table, and still be in time
   */
  public Table<K, V> asOfEventTime(Duration history, Duration grace) {
    return new Table<>(
        changes,
        new History(millis("A table's history", history), millis("A table's grace", grace)));
  }

  PCollection<KV<K, Change<V>>> changes() {
    return changes;
  }

  @Nullable History history() {
    return history;
  }

  @Override
  public Pipeline getPipeline() {
    return changes.getPipeline();
  }

  @Override
  public Map<TupleTag<?>, PValue> expand() {
    return changes.expand();
  }

  @Override
  public void finishSpecifyingOutput(String name, PInput input, PTransform<?, ?> transform) {}
}
