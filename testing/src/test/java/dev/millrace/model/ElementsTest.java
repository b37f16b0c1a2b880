package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import io.opentelemetry.context.Context;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.RowCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.GenerateSequence;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.Deduplicate;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Mean;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.PaneInfo;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.CausedByDrain;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.TupleTagList;
import org.apache.beam.sdk.values.ValueKind;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Elements arrive as they left. */
class ElementsTest {
  private static final Schema SCHEMA =
      Schema.builder()
          .addInt64Field("id")
          .addNullableField("note", Schema.FieldType.STRING)
          .addArrayField("tags", Schema.FieldType.STRING)
          .build();
  private static final Row ROW = Row.withSchema(SCHEMA).addValues(7L, null, List.of("x")).build();
  private static final PaneInfo PANE =
      PaneInfo.createPane(false, false, PaneInfo.Timing.LATE, 3, 1);
  private static final TupleTag<KV<String, Row>> MAIN = new TupleTag<>("main");
  private static final String TRACE = "0af7651916cd43dd8448eb211c80319c";

  private final Pipeline pipeline = Runs.pipeline();

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void rowsAndAllMetadataSurviveEveryShuffleAndStore(int windows) {
    PCollection<KV<String, Long>> stream = new Script().add("a", 1, 5).end().in(pipeline);
    PCollectionView<Long> later =
        stream.apply(Runs.fixed(10)).apply(Values.create()).apply(View.asSingleton());
    PCollection<KV<String, Row>> marked =
        stream
            .apply(ParDo.of(new Mark()))
            .setCoder(KvCoder.of(StringUtf8Coder.of(), RowCoder.of(SCHEMA)))
            .apply(
                Window.into(
                    SlidingWindows.of(Duration.millis(10)).every(Duration.millis(10 / windows))));
    Map<String, Seen<KV<String, Row>>> paths = new TreeMap<>();
    Map.<String, PTransform<? super PCollection<KV<String, Row>>, PCollection<KV<String, Row>>>>of(
            "reshuffle", Redistribute.byKey(),
            "any partition", Redistribute.arbitrarily(),
            "waiting", ParDo.of(new Stable()).withSideInputs(later),
            "stable", ParDo.of(new Stable()),
            "sorted", ParDo.of(new Sorted()),
            "splittable",
                PTransform.compose(
                    (PCollection<KV<String, Row>> input) ->
                        input
                            .apply(
                                ParDo.of(new Resuming()).withOutputTags(MAIN, TupleTagList.empty()))
                            .get(MAIN)))
        .forEach(
            (name, step) ->
                paths.put(name, Seen.of(marked.apply(name, step).setCoder(marked.getCoder()))));

    pipeline.run();

    List<Object> sent =
        List.of(
            KV.of("a", ROW),
            5L,
            PANE,
            "record",
            42L,
            CausedByDrain.CAUSED_BY_DRAIN,
            ValueKind.UPDATE_AFTER,
            TRACE);
    assertThat(paths)
        .allSatisfy(
            (name, seen) ->
                assertThat(seen.elements())
                    .as(name)
                    .map(ElementsTest::parts)
                    .hasSize(windows)
                    .containsOnly(sent));
  }

  private static List<Object> parts(WindowedValue<?> element) {
    Context trace = Objects.requireNonNullElse(element.getOpenTelemetryContext(), Context.root());
    return Arrays.asList(
        element.getValue(),
        element.getTimestamp().getMillis(),
        element.getPaneInfo(),
        element.getRecordId(),
        element.getRecordOffset(),
        element.causedByDrain(),
        element.getValueKind(),
        Span.fromContext(trace).getSpanContext().getTraceId());
  }

  @Test
  void aPaneKeepsItsRowsAndSaysThatADrainCausedOne() {
    PCollection<KV<String, Row>> marked =
        new Script()
            .add("a", 1, 5)
            .end()
            .in(pipeline)
            .apply(ParDo.of(new Mark()))
            .setCoder(KvCoder.of(StringUtf8Coder.of(), RowCoder.of(SCHEMA)));
    List<Seen<KV<String, Iterable<Row>>>> groups = new ArrayList<>();
    List<Seen<KV<String, Long>>> counts = new ArrayList<>();
    for (Branch.Windows windows : List.of(Branch.Windows.FIXED, Branch.Windows.SESSIONS)) {
      PCollection<KV<String, Row>> windowed = marked.apply(Window.into(windows.fn()));
      groups.add(Seen.of(windowed.apply(GroupByKey.create())));
      counts.add(Seen.of(windowed.apply(Count.perKey())));
    }

    pipeline.run();

    assertThat(groups)
        .flatMap(Seen::values)
        .flatMap(group -> List.of(group.getValue().iterator().next()))
        .containsExactly(ROW, ROW);
    assertThat(Stream.concat(groups.stream(), counts.stream()).flatMap(s -> s.elements().stream()))
        .hasSize(4)
        .allMatch(pane -> pane.causedByDrain() == CausedByDrain.CAUSED_BY_DRAIN);
  }

  @Test
  void aNullKeyIsAKeyOfItsOwn() {
    Script script = new Script().add(null, 1, 0).add("", 2, 0).add(null, 4, 1).end();
    PCollection<KV<String, Long>> input = script.in(pipeline).apply(Runs.fixed(10));
    Seen<?> groups = Seen.of(input.apply(GroupByKey.create()));
    Seen<?> sums = Seen.of(input.apply(Sum.longsPerKey()));
    Seen<?> ranks = Seen.of(input.apply(ParDo.of(new Aggregation.Rank())));
    Seen<?> sessions =
        Seen.of(input.apply(Window.into(Branch.Windows.SESSIONS.fn())).apply(Sum.longsPerKey()));

    pipeline.run();

    assertThat(groups.values()).map(Seen::text).containsExactlyInAnyOrder("null=[1, 4]", "=[2]");
    assertThat(sums.values()).map(Seen::text).containsExactlyInAnyOrder("null=5", "=2");
    assertThat(sessions.values()).map(Seen::text).containsExactlyInAnyOrder("null=5", "=2");
    assertThat(ranks.values()).map(Seen::text).containsExactlyInAnyOrder("null1", "null2", "1");
  }

  @Test
  void aHotKeyThatIsFannedOutHasOneResult() {
    Seen<KV<String, Double>> means =
        Seen.of(
            pipeline
                .apply(GenerateSequence.from(0).to(10_001))
                .apply(WithKeys.of("hot"))
                .apply(Mean.<String, Long>perKey().withHotKeyFanout(16)));

    pipeline.run();

    assertThat(means.values()).containsExactly(KV.of("hot", 5_000.0));
  }

  @Test
  void deduplicateForgetsAValueAfterItsDuration() {
    Script script = new Script().add("a", 1, 0).add("a", 1, 1).clock(11).add("a", 1, 2);
    PCollection<Long> input =
        script.watermark(50).add("a", 1, 60).end().in(pipeline).apply(Values.create());
    Deduplicate.Values<Long> once = Deduplicate.<Long>values().withDuration(Duration.millis(10));
    Seen<Long> byClock = Seen.of(input.apply(once));
    Seen<Long> byEvent = Seen.of(input.apply(once.withTimeDomain(TimeDomain.EVENT_TIME)));

    pipeline.run();

    assertThat(byClock.elements()).map(e -> e.getTimestamp().getMillis()).containsExactly(0L, 2L);
    assertThat(byEvent.elements()).map(e -> e.getTimestamp().getMillis()).containsExactly(0L, 60L);
  }

  private static final class Mark extends DoFn<KV<String, Long>, KV<String, Row>> {
    @ProcessElement
    public void mark(ProcessContext context) {
      SpanContext span =
          SpanContext.create(
              TRACE, "b7ad6b7169203331", TraceFlags.getSampled(), TraceState.getDefault());
      // Beam's OutputBuilder ignores a trace context.
      context.outputWindowedValue(
          WindowedValues.of(
              KV.of(context.element().getKey(), ROW),
              context.timestamp(),
              GlobalWindow.INSTANCE,
              PANE,
              "record",
              42L,
              CausedByDrain.CAUSED_BY_DRAIN,
              Context.root().with(Span.wrap(span)),
              ValueKind.UPDATE_AFTER));
    }
  }

  private static final class Stable extends DoFn<KV<String, Row>, KV<String, Row>> {
    @RequiresStableInput
    @ProcessElement
    public void pass(ProcessContext context) {
      context.output(context.element());
    }
  }

  private static final class Sorted extends DoFn<KV<String, Row>, KV<String, Row>> {
    @RequiresTimeSortedInput
    @ProcessElement
    public void pass(ProcessContext context) {
      context.output(context.element());
    }
  }

  /** Emits its element after a checkpoint. */
  @DoFn.BoundedPerElement
  private static final class Resuming extends DoFn<KV<String, Row>, KV<String, Row>> {
    @GetInitialRestriction
    public OffsetRange range() {
      return new OffsetRange(0, 2);
    }

    @ProcessElement
    public ProcessContinuation pass(
        ProcessContext context, RestrictionTracker<OffsetRange, Long> tracker) {
      long position = tracker.currentRestriction().getFrom();
      if (tracker.tryClaim(position) && position == 0) {
        return ProcessContinuation.resume();
      }
      // Only with a tag does Beam's context for a splittable DoFn pass the metadata on.
      context.output(MAIN, context.element());
      return ProcessContinuation.stop();
    }
  }
}
