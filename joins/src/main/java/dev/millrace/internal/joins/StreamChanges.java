package dev.millrace.internal.joins;

import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Wait;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** Takes the elements of a collection as the changes of a table. */
public final class StreamChanges {
  private StreamChanges() {}

  public static <K, V> PCollection<KV<K, Change<V>>> of(PCollection<KV<K, V>> stream) {
    KvCoder<K, V> pairs = JoinInputs.coderOf(stream);
    KvCoder<K, Change<V>> coder =
        KvCoder.of(pairs.getKeyCoder(), new ChangeCoder<>(pairs.getValueCoder()));
    boolean bounded = stream.isBounded() == PCollection.IsBounded.BOUNDED;
    PCollection<KV<K, Change<V>>> changes =
        JoinInputs.inGlobalWindow("Window", stream)
            .apply("Changes", ParDo.of(new ToChange<K, V>(bounded)))
            .setCoder(coder);
    if (!bounded) {
      return changes;
    }
    // The element that waits keeps the watermark at the start of time until the table is complete.
    PCollection<KV<K, Change<V>>> nothing =
        stream
            .getPipeline()
            .apply("Start", Impulse.create())
            .apply("Loaded", Wait.on(changes))
            .apply("Discard", ParDo.of(new Discard<KV<K, Change<V>>>()))
            .setCoder(coder);
    return PCollectionList.of(changes).and(nothing).apply("Held", Flatten.pCollections());
  }

  private static final class ToChange<K, V> extends DoFn<KV<K, V>, KV<K, Change<V>>> {
    private final boolean isLoad;

    ToChange(boolean isLoad) {
      this.isLoad = isLoad;
    }

    @ProcessElement
    public void process(
        @Element KV<K, V> row, @Timestamp Instant time, OutputReceiver<KV<K, Change<V>>> out) {
      out.outputWithTimestamp(
          KV.of(row.getKey(), new Change<>(time.getMillis(), 0, 0, row.getValue())),
          isLoad ? BoundedWindow.TIMESTAMP_MIN_VALUE : time);
    }

    @Override
    @SuppressWarnings("deprecation") // Beam has no other way to allow an earlier timestamp.
    public Duration getAllowedTimestampSkew() {
      return Duration.millis(Long.MAX_VALUE);
    }
  }

  private static final class Discard<T> extends DoFn<byte[], T> {
    @ProcessElement
    public void process() {}
  }
}
