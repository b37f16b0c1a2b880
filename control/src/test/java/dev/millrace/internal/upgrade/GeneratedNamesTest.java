package dev.millrace.internal.upgrade;

import static dev.millrace.internal.upgrade.Versions.read;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Consumer;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Max;
import org.apache.beam.sdk.transforms.Min;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableComparator;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.Top;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;

/** These tests upgrade steps that Beam has named, after a lambda, a class or their position. */
class GeneratedNamesTest {
  private final Versions app = new Versions();

  private static PCollection<KV<String, Long>> minutes(Pipeline pipeline) {
    return read(pipeline).apply(Window.into(FixedWindows.of(Duration.standardMinutes(1))));
  }

  private static Consumer<Pipeline> combining(
      SerializableFunction<Iterable<Long>, Long> one,
      SerializableFunction<Iterable<Long>, Long> two,
      SerializableComparator<Long> order) {
    return pipeline -> {
      PCollection<KV<String, Long>> input = minutes(pipeline);
      input.apply(Combine.perKey(one));
      input.apply(Combine.perKey(two));
      input.apply(Combine.perKey(one));
      PCollection<Long> values = input.apply(Values.create());
      values.apply("Named", Combine.globally(one).withoutDefaults());
      values.apply("Top", Top.of(3, order).withoutDefaults());
      values.apply(Combine.globally(two).asSingletonView());
    };
  }

  /** Each lambda here has another class, as the same one has in each JVM. */
  @Test
  void aLambdasAddressIsNoPartOfAName() {
    app.deploy(combining(all -> 1L, all -> 2L, (a, b) -> 0));

    UpgradePlan next = app.deploy(combining(all -> 1L, all -> 2L, (a, b) -> 0));

    assertThat(next.changesNothing()).isTrue();
    assertThat(next.plan().toString()).doesNotContain("0x");
    assertThat(next.warnings()).singleElement().asString().contains("Combine.perKey(Lambda)3");
  }

  @Test
  void theNumberOfASqlRelationIsNoPartOfAName() {
    app.deploy(p -> minutes(p).apply("BeamAggregationRel_55", Sum.longsPerKey()));

    UpgradePlan next =
        app.deploy(p -> minutes(p).apply("BeamAggregationRel_812", Sum.longsPerKey()));

    assertThat(next.changesNothing()).isTrue();
  }

  @Test
  void aSqlRelationTakesOverWhatWasStoredUnderThePlannersNumber() {
    app.deploy(p -> minutes(p).apply("Relation", Sum.longsPerKey()));
    String stage = app.stageOf("Relation");
    app.renameStored("Relation", "BeamAggregationRel_55");

    app.deploy(p -> minutes(p).apply("BeamAggregationRel_55", Sum.longsPerKey()));

    assertThat(app.stageOf("BeamAggregationRel_1")).isEqualTo(stage);
  }

  @Test
  void sqlRelationsOfOneKindTakeOverInTheOrderOfThePlannersNumbers() {
    app.deploy(
        p -> minutes(p).apply("First", Sum.longsPerKey()).apply("Second", Sum.longsPerKey()));
    String first = app.stageOf("First");
    String second = app.stageOf("Second");
    app.renameStored("First", "BeamAggregationRel_98");
    app.renameStored("Second", "BeamAggregationRel_103");

    app.deploy(
        p ->
            minutes(p)
                .apply("BeamAggregationRel_98", Sum.longsPerKey())
                .apply("BeamAggregationRel_103", Sum.longsPerKey()));

    assertThat(app.stageOf("BeamAggregationRel_1")).isEqualTo(first);
    assertThat(app.stageOf("BeamAggregationRel_2")).isEqualTo(second);
  }

  @Test
  void aNamedGlobalCombineMayGetAnotherClass() {
    app.deploy(
        p -> minutes(p).apply(Values.create()).apply("M", Min.longsGlobally().withoutDefaults()));
    String stage = app.stageOf("M/Combine.perKey(MinLong)");

    app.deploy(
        p -> minutes(p).apply(Values.create()).apply("M", Max.longsGlobally().withoutDefaults()));

    assertThat(app.stageOf("M/Combine.perKey(MaxLong)")).isEqualTo(stage);
  }

  /**
   * Builds a chain of anonymous DoFns: {@code -} is stateless, and {@code a} and {@code b} keep
   * state.
   */
  private static Consumer<Pipeline> anonymous(String kinds) {
    return pipeline -> {
      PCollection<KV<String, Long>> elements = read(pipeline);
      for (char kind : kinds.toCharArray()) {
        elements = elements.apply(ParDo.of(fn(kind)));
      }
    };
  }

  private static DoFn<KV<String, Long>, KV<String, Long>> fn(char kind) {
    return switch (kind) {
      case 'a' ->
          new DoFn<KV<String, Long>, KV<String, Long>>() {
            @StateId("a")
            private final StateSpec<ValueState<Long>> state = StateSpecs.value();

            @ProcessElement
            public void process() {}
          };
      case 'b' ->
          new DoFn<KV<String, Long>, KV<String, Long>>() {
            @StateId("b")
            private final StateSpec<ValueState<Long>> state = StateSpecs.value();

            @ProcessElement
            public void process() {}
          };
      default ->
          new DoFn<KV<String, Long>, KV<String, Long>>() {
            @ProcessElement
            public void process() {}
          };
    };
  }

  private List<String> stagesOf(String... numbers) {
    return List.of(numbers).stream().map(n -> app.stageOf("ParDo(Anonymous)" + n)).toList();
  }

  @Test
  void statelessStepsMayShiftTheNumbersOfKeyedOnesThatCanBeToldApart() {
    app.deploy(anonymous("ab"));
    List<String> stages = stagesOf("", "2");

    app.deploy(anonymous("-ab"));
    assertThat(stagesOf("2", "3")).isEqualTo(stages);

    app.deploy(anonymous("a--b"));
    assertThat(stagesOf("", "4")).isEqualTo(stages);
  }

  @Test
  void keyedStepsThatLookAlikeMayNotShift() {
    app.deploy(anonymous("aa"));

    assertThat(app.refusal(anonymous("-aa"))).contains("Beam numbers them by position");
  }
}
