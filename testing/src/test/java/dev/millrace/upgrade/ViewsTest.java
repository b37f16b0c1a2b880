package dev.millrace.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.viewstore.ViewRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.io.TextIO;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ViewsTest {
  private @TempDir Path directory;
  private Releases app;

  @BeforeEach
  void create() {
    app = new Releases(directory.resolve("state"));
  }

  @AfterEach
  void close() {
    app.close();
  }

  /** Gives out {@code KEY: AMOUNT at RATE}. */
  private static final class Convert extends DoFn<KV<String, GenericRecord>, String> {
    private final @Nullable PCollectionView<Map<String, GenericRecord>> rates;

    Convert(@Nullable PCollectionView<Map<String, GenericRecord>> rates) {
      this.rates = rates;
    }

    @ProcessElement
    public void convert(ProcessContext context) {
      String key = context.element().getKey();
      String rate = rates == null ? "par" : Amounts.text(context.sideInput(rates).get(key));
      context.output(key + ": " + Amounts.text(context.element().getValue()) + " at " + rate);
    }
  }

  private void convert(
      Pipeline pipeline,
      String name,
      Schema schema,
      @Nullable PCollection<KV<String, String>> rates) {
    PCollectionView<Map<String, GenericRecord>> view =
        rates == null
            ? null
            : Amounts.parse(rates, "ParseRates", schema).apply("Rates", View.asMap());
    ParDo.SingleOutput<KV<String, GenericRecord>, String> step = ParDo.of(new Convert(view));
    app.write(
        Amounts.parse(app.read(pipeline), "Parse", schema)
            .apply(name, view == null ? step : step.withSideInputs(view)));
  }

  private Consumer<Pipeline> fromFile(Path file, Schema schema) {
    return p ->
        convert(
            p,
            "Convert",
            schema,
            p.apply("File", TextIO.read().from(file.toString()))
                .apply(
                    "Split",
                    MapElements.into(
                            TypeDescriptors.kvs(
                                TypeDescriptors.strings(), TypeDescriptors.strings()))
                        .via(line -> KV.of(line.split("=")[0], line.split("=")[1]))));
  }

  private Consumer<Pipeline> fromTopic(String topic, String name, Schema schema) {
    return p ->
        convert(
            p,
            name,
            schema,
            app.read(p, "Live", topic)
                .apply(
                    Window.<KV<String, String>>configure()
                        .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
                        .accumulatingFiredPanes()));
  }

  private void run(Consumer<Pipeline> version, String input, String output, String... args) {
    app.send(app.input, input);
    MillraceResult result = app.start(version, args);
    app.expect(output);
    result.cancel();
  }

  /** The views that have a record which is no tombstone, as compaction would leave the topic. */
  private long viewsInTheTopic() {
    Map<ByteKey, byte[]> latest = new HashMap<>();
    app.topics
        .readAll(
            app.id + "-millrace-views", new ByteArrayDeserializer(), new ByteArrayDeserializer())
        .forEach(record -> latest.compute(new ByteKey(record.key()), (key, old) -> record.value()));
    return latest.keySet().stream().map(key -> ViewRecord.viewOf(key.bytes())).distinct().count();
  }

  @Test
  void aViewOfAFileIsAddedKeptAcrossAGrownSchemaRebuiltAndRemoved() throws IOException {
    Path file = Files.writeString(directory.resolve("rates.txt"), "a=2\nb=3\n");
    Consumer<Pipeline> without = p -> convert(p, "Convert", Amounts.GROWN, null);
    run(without, "a=1", "a: 1 new at par");
    run(fromFile(file, Amounts.FIRST), "a=2", "a: 2 at 2");

    Files.writeString(file, "a=20\nb=30\n");
    run(fromFile(file, Amounts.GROWN), "b=3", "b: 3 new at 3 old");
    run(fromFile(file, Amounts.GROWN), "b=4", "b: 4 new at 30 new", "--rebuildViews=Rates");
    assertThat(viewsInTheTopic()).isOne();

    run(without, "a=5", "a: 5 new at par");
    assertThat(viewsInTheTopic()).isZero();
    assertThat(app.ownTopics())
        .noneMatch(topic -> topic.contains("-file-") || topic.contains("-rates-"));
  }

  private void stopWithAnElementWaiting(String rates) {
    app.send(app.input, "a=1");
    MillraceResult first = app.start(fromTopic(rates, "Convert", Amounts.FIRST));
    app.awaitProgress(tasks -> tasks.stream().anyMatch(task -> !task.waiting().isEmpty()));
    first.cancel();
  }

  @Test
  void aWaitingElementFollowsItsRenamedStepButTheStepCannotGo() {
    String rates = app.topics.create("rates", 1);
    stopWithAnElementWaiting(rates);

    assertThat(app.refusal(fromTopic(rates, "Apply", Amounts.GROWN)))
        .contains("Elements wait in front of 'Convert/");
    app.send(rates, "a=7");
    app.start(
        fromTopic(rates, "Apply", Amounts.GROWN), "--transformNameMapping={\"Convert\":\"Apply\"}");

    app.expect("a: 1 old at 7 new");
  }

  @Test
  void aWaitingElementGoesOnWhenItsViewIsRemoved() {
    stopWithAnElementWaiting(app.topics.create("rates", 1));

    app.start(p -> convert(p, "Convert", Amounts.GROWN, null));

    app.expect("a: 1 old at par");
  }

  @Test
  void aFinishedApplicationRunsOnlyTheSourceThatIsNew() {
    Consumer<Pipeline> one =
        p ->
            app.write(
                PCollectionList.of(p.apply("One", Create.of("1"))).apply(Flatten.pCollections()));
    Consumer<Pipeline> two =
        p ->
            app.write(
                PCollectionList.of(p.apply("One", Create.of("changed")))
                    .and(p.apply("Two", Create.of("2")))
                    .apply(Flatten.pCollections()));

    assertThat(app.start(one).waitUntilFinish(Duration.standardMinutes(2)))
        .isEqualTo(PipelineResult.State.DONE);
    assertThat(app.start(two).waitUntilFinish(Duration.standardMinutes(2)))
        .isEqualTo(PipelineResult.State.DONE);

    app.expect("1", "2");
  }
}
