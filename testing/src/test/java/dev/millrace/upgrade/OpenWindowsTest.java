package dev.millrace.upgrade;

import dev.millrace.MillraceResult;
import dev.millrace.internal.plan.Names;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.StreamSupport;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.splittabledofn.WatermarkEstimator;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OpenWindowsTest {
  private static final List<String> STEPS =
      List.of("Group", "GroupSessions", "Larger", "LargerSessions");

  @Test
  void groupsAccumulatorsAndEstimatorsAreReadUnderAGrownSchema(@TempDir Path stateDir) {
    try (Releases app = new Releases(stateDir)) {
      app.topics.produce(List.of(new ProducerRecord<>(app.input, 0, 1000L, "a", "2")));
      MillraceResult first = app.start(version(app, Amounts.FIRST));
      app.expect("estimator 7");
      app.awaitProgress(
          tasks ->
              STEPS.stream()
                  .allMatch(
                      step ->
                          tasks.stream()
                              .anyMatch(
                                  task ->
                                      task.stage().equals(Names.id(step)) && task.elements() > 0)));
      first.cancel();

      app.topics.produce(List.of(new ProducerRecord<>(app.input, 0, 2000L, "a", "1")));
      app.start(version(app, Amounts.GROWN), "--stopAtEnd");

      app.expect("[1 new, 2 old]", "[1 new, 2 old]", "2 old", "2 old", "estimator 7 old");
    }
  }

  /** Fixed windows take the direct path, and sessions the general one. */
  private static Consumer<Pipeline> version(Releases app, Schema schema) {
    return pipeline -> {
      Duration minute = Duration.standardMinutes(1);
      PCollection<KV<String, GenericRecord>> amounts =
          Amounts.parse(
              pipeline.apply(
                  "Read",
                  app.reading(app.input)
                      .withCreateTime(Duration.standardDays(100_000))
                      .withoutMetadata()),
              "Parse",
              schema);
      PCollectionList<String> results =
          PCollectionList.of(
              pipeline.apply(Impulse.create()).apply("Estimate", ParDo.of(new Estimating(schema))));
      for (String kind : List.of("", "Sessions")) {
        WindowFn<Object, IntervalWindow> fn =
            kind.isEmpty() ? FixedWindows.of(minute) : Sessions.withGapDuration(minute);
        PCollection<KV<String, GenericRecord>> windowed =
            amounts.apply("Windows" + kind, Window.into(fn));
        results =
            results.and(
                lines(
                    windowed.apply("Group" + kind, GroupByKey.create()),
                    group ->
                        StreamSupport.stream(group.spliterator(), false)
                            .map(Amounts::text)
                            .sorted()
                            .toList()
                            .toString()));
        results =
            results.and(
                lines(
                    windowed.apply("Larger" + kind, Combine.perKey(new Larger())), Amounts::text));
      }
      app.write(results.apply(Flatten.pCollections()));
    };
  }

  private static <T> PCollection<String> lines(
      PCollection<KV<String, T>> results, SerializableFunction<T, String> text) {
    return results
        .apply(
            MapElements.into(TypeDescriptors.strings())
                .via(result -> text.apply(result.getValue())))
        .apply(Window.into(new GlobalWindows()));
  }

  private static final class Larger extends Combine.BinaryCombineFn<GenericRecord> {
    @Override
    public GenericRecord apply(GenericRecord left, GenericRecord right) {
      return (Long) left.get("value") > (Long) right.get("value") ? left : right;
    }
  }

  /** Gives out its estimator's state once under each schema. */
  @DoFn.UnboundedPerElement
  private static final class Estimating extends DoFn<byte[], String> {
    private final Schema schema;

    Estimating(Schema schema) {
      this.schema = schema;
    }

    @GetInitialRestriction
    public OffsetRange fieldCounts() {
      return new OffsetRange(1, 3);
    }

    @GetInitialWatermarkEstimatorState
    public GenericRecord initial() {
      return Amounts.of(schema, 7);
    }

    @GetWatermarkEstimatorStateCoder
    public Coder<GenericRecord> coder() {
      return AvroCoder.of(schema);
    }

    @NewWatermarkEstimator
    public Still estimator(@WatermarkEstimatorState GenericRecord state) {
      return new Still(state);
    }

    @ProcessElement
    public ProcessContinuation process(
        RestrictionTracker<OffsetRange, Long> tracker,
        WatermarkEstimator<GenericRecord> estimator,
        OutputReceiver<String> out) {
      long next = tracker.currentRestriction().getFrom();
      if (next <= schema.getFields().size() && tracker.tryClaim(next)) {
        out.output("estimator " + Amounts.text(estimator.getState()));
      }
      return ProcessContinuation.resume().withResumeDelay(Duration.standardSeconds(1));
    }
  }

  private record Still(GenericRecord getState) implements WatermarkEstimator<GenericRecord> {
    @Override
    public Instant currentWatermark() {
      return BoundedWindow.TIMESTAMP_MIN_VALUE;
    }
  }
}
