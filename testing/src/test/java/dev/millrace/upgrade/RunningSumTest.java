package dev.millrace.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.internal.plan.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.reflect.AvroDefault;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.SerializableBiFunction;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.joda.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RunningSumTest {
  private static final long NEVER = Long.MIN_VALUE;

  private @TempDir Path stateDir;
  private Releases app;

  @BeforeEach
  void create() {
    app = new Releases(stateDir);
  }

  @AfterEach
  void close() {
    app.close();
  }

  private void sum(
      PCollection<KV<String, GenericRecord>> amounts, String name, Schema schema, long failsOn) {
    app.write(amounts.apply(name, ParDo.of(new Amounts.RunningSum(schema, failsOn))));
  }

  private PCollection<KV<String, GenericRecord>> amounts(Pipeline pipeline, Schema schema) {
    return Amounts.parse(app.read(pipeline), "Parse", schema);
  }

  private Consumer<Pipeline> plain(Schema schema) {
    return p -> sum(amounts(p, schema), "Total", schema, NEVER);
  }

  private Consumer<Pipeline> filtered(String name, Schema schema) {
    return p ->
        sum(
            amounts(p, schema)
                .apply("Positive", Filter.by(amount -> (Long) amount.getValue().get("value") > 0)),
            name,
            schema,
            NEVER);
  }

  @Test
  void stateAndElementsInFlightSurviveAFilterAGrownSchemaAndARename() {
    MillraceResult first =
        app.start(p -> sum(amounts(p, Amounts.FIRST), "Total", Amounts.FIRST, 13));
    app.send(app.input, "a=1", "b=2", "c=3", "a=4");
    app.expect("a: 0 + 1", "b: 0 + 2", "c: 0 + 3", "a: 1 + 4");
    // The failure leaves this element in the shuffle, under the first schema.
    app.send(app.input, "a=13");
    assertThatThrownBy(first::waitUntilFinish).hasCauseInstanceOf(ArithmeticException.class);

    MillraceResult second = app.start(filtered("Total", Amounts.GROWN));
    app.send(app.input, "a=-100", "a=2", "b=1");
    app.expect("a: 5 old + 13 old", "a: 18 new + 2 new", "b: 2 old + 1 new");
    second.cancel();

    List<String> topics = app.ownTopics();
    app.start(filtered("Balance", Amounts.GROWN), "--transformNameMapping={\"Total\":\"Balance\"}")
        .cancel();
    app.send(app.input, "a=1", "c=1");
    app.start(filtered("Balance", Amounts.GROWN));
    app.expect("a: 20 new + 1 new", "c: 3 old + 1 new");
    assertThat(app.ownTopics()).isEqualTo(topics);
  }

  /** The two versions of one class. */
  static final class Before {
    static final class Tally {
      long sum;
      List<String> seen = new ArrayList<>();
    }
  }

  static final class After {
    static final class Tally {
      @AvroDefault("\"EUR\"")
      String currency = "USD";

      long sum;
    }
  }

  private static final class Tallying<T> extends DoFn<KV<String, String>, String> {
    private final SerializableBiFunction<T, Long, T> add;
    private final SerializableFunction<T, String> text;

    @StateId("tally")
    private final StateSpec<ValueState<T>> tally;

    Tallying(
        Class<T> type,
        SerializableBiFunction<T, Long, T> add,
        SerializableFunction<T, String> text) {
      this.add = add;
      this.text = text;
      tally = StateSpecs.value(AvroCoder.of(type));
    }

    @ProcessElement
    public void process(ProcessContext context, @StateId("tally") ValueState<T> tally) {
      tally.write(add.apply(tally.read(), Long.valueOf(context.element().getValue())));
      context.output(text.apply(tally.read()));
    }
  }

  @Test
  void aReflectedClassGainsAFieldAndLosesOne() {
    Tallying<Before.Tally> before =
        new Tallying<>(
            Before.Tally.class,
            (old, amount) -> {
              Before.Tally next = old == null ? new Before.Tally() : old;
              next.sum += amount;
              next.seen.add("x");
              return next;
            },
            tally -> "" + tally.sum);
    Tallying<After.Tally> after =
        new Tallying<>(
            After.Tally.class,
            (old, amount) -> {
              After.Tally next = old == null ? new After.Tally() : old;
              next.sum += amount;
              return next;
            },
            tally -> tally.sum + " " + tally.currency);
    app.send(app.input, "a=1");
    MillraceResult first = app.start(p -> app.write(app.read(p).apply("Total", ParDo.of(before))));
    app.expect("1");
    first.cancel();

    app.send(app.input, "a=2", "b=5");
    app.start(p -> app.write(app.read(p).apply("Total", ParDo.of(after))));

    app.expect("3 EUR", "5 USD");
  }

  private record Refused(String because, Consumer<Pipeline> version, String... args) {}

  @Test
  void eachRefusalLeavesTheOldVersionAbleToStart() {
    Schema first = Amounts.FIRST;
    List<Refused> refusals =
        List.of(
            new Refused(
                "a ParDo with state, is gone", p -> app.write(app.read(p).apply(Values.create()))),
            new Refused(
                "its key coder was StringUtf8Coder and is now NullableCoder(StringUtf8Coder)",
                p ->
                    sum(
                        amounts(p, first)
                            .apply(Filter.by(amount -> true))
                            .setCoder(
                                KvCoder.of(
                                    NullableCoder.of(StringUtf8Coder.of()), AvroCoder.of(first))),
                        "Total",
                        first,
                        NEVER)),
            new Refused(
                "its window function was GlobalWindows and is now FixedWindows",
                p ->
                    sum(
                        amounts(p, first)
                            .apply(Window.into(FixedWindows.of(Duration.standardDays(1)))),
                        "Total",
                        first,
                        NEVER)),
            new Refused("the new field 'unit' has no default", plain(Amounts.INCOMPATIBLE)),
            new Refused(
                "--stepPartitions names 'Sum'",
                plain(Amounts.GROWN),
                "--stepPartitions={\"Sum\":3}"));
    app.send(app.input, "a=1");
    MillraceResult old = app.start(plain(first));
    app.expect("a: 0 + 1");

    int total = 1;
    for (Refused refused : refusals) {
      old.cancel();
      assertThat(app.refusal(refused.version, refused.args)).contains(refused.because);
      app.send(app.input, "a=1");
      old = app.start(plain(first));
      app.expect("a: " + total++ + " + 1");
    }
  }

  @Test
  void theCheckRunsAloneBesideALiveInstanceAndChangesNothing() {
    assertThatThrownBy(() -> app.start(plain(Amounts.FIRST), "--checkUpgrade"))
        .hasMessageContaining("has never run");
    assertThat(app.ownTopics()).isEmpty();
    app.start(plain(Amounts.FIRST));
    Map<String, Long> before = app.footprint();

    assertThat(app.start(plain(Amounts.GROWN), "--checkUpgrade").getState())
        .isEqualTo(PipelineResult.State.DONE);
    assertThat(app.refusal(plain(Amounts.INCOMPATIBLE), "--checkUpgrade"))
        .contains("has no default");

    assertThat(app.footprint()).isEqualTo(before);
    app.send(app.input, "a=1");
    app.expect("a: 0 + 1");
  }

  @Test
  void inputsOfAFlattenComeAndGoAndLocalStoresMoveWithTheirStages() throws IOException {
    String other = app.topics.create("other", 1);
    Function<Function<Pipeline, List<PCollection<KV<String, String>>>>, Consumer<Pipeline>> from =
        inputs ->
            p ->
                sum(
                    Amounts.parse(
                        PCollectionList.of(inputs.apply(p)).apply(Flatten.pCollections()),
                        "Parse",
                        Amounts.FIRST),
                    "Total",
                    Amounts.FIRST,
                    NEVER);
    app.send(app.input, "a=1");
    app.send(other, "b=2");
    MillraceResult first = app.start(from.apply(p -> List.of(app.read(p))));
    app.expect("a: 0 + 1");
    first.cancel();
    String stage = Names.id("Total/ParMultiDo(RunningSum)");
    Path store = Files.createDirectories(stateDir.resolve(app.id).resolve("1_0").resolve(stage));
    Files.writeString(store.resolve("witness"), "");

    MillraceResult second =
        app.start(
            from.apply(
                p ->
                    List.of(
                        app.read(p),
                        app.read(p, "Other", other),
                        p.apply("Seed", Create.of(KV.of("a", "10"))))));
    app.expect("a: 1 + 10", "b: 0 + 2");
    second.cancel();
    assertThat(stateDir.resolve(app.id).resolve("3_0").resolve(stage).resolve("witness")).exists();

    app.send(app.input, "a=100");
    app.send(other, "a=5");
    app.start(from.apply(p -> List.of(app.read(p, "Renamed", other))));
    app.expect("a: 11 + 5");
    assertThat(app.ownTopics()).noneMatch(topic -> topic.contains(Names.id("Read")));
  }
}
