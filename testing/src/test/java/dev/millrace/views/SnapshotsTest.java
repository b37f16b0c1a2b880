package dev.millrace.views;

import static dev.millrace.views.Lookups.OFFLINE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.lifecycle.App;
import dev.millrace.views.Instances.Running;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.transforms.Contextful;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.FlatMapElements;
import org.apache.beam.sdk.transforms.Latest;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.PeriodicImpulse;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.Requirements;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterProcessingTime;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Views of which each tick or record makes a whole new version, as when a table is read again. */
class SnapshotsTest {
  /** Enough for several frames. */
  private static final int ROWS = 5000;

  @TempDir Path dir;

  enum Firing {
    BY_COUNT,
    BY_CLOCK;

    <T> Window<T> window() {
      return Window.<T>into(new GlobalWindows())
          .triggering(
              Repeatedly.forever(
                  this == BY_COUNT
                      ? AfterPane.elementCountAtLeast(1)
                      : AfterProcessingTime.pastFirstElementInPane()))
          .discardingFiredPanes();
    }
  }

  @Test
  void aSnapshotOfManyFramesIsOnePane() {
    Pipeline pipeline = Lookups.pipeline();
    PCollectionView<Map<Integer, String>> view =
        snapshots(
            Lookups.read(pipeline, OFFLINE, "side").apply(Values.create()), ROWS, Firing.BY_COUNT);
    try (Driven run = new Driven(pipeline)) {
      for (String version : List.of("one", "two")) {
        run.send("side", "", version, 0);
        assertThat(run.text(view, SnapshotsTest::describe))
            .isEqualTo(ROWS + " of [" + version + "]");
      }
    }
  }

  @Test
  void aSnapshotThatHasWaitedForAnotherViewIsOnePane() {
    Pipeline pipeline = Lookups.pipeline();
    PCollectionView<String> gate =
        OFFLINE
            .read(pipeline)
            .apply("Gates", Values.create())
            .apply("EachGate", Lookups.eachElement())
            .apply("Gate", View.asSingleton());
    PCollection<String> versions = Lookups.read(pipeline, OFFLINE, "side").apply(Values.create());
    PCollectionView<Map<Integer, String>> view =
        rows(versions, ROWS, Firing.BY_COUNT)
            .apply(
                "Wait",
                MapElements.into(
                        TypeDescriptors.kvs(TypeDescriptors.integers(), TypeDescriptors.strings()))
                    .via(
                        Contextful.fn(
                            (KV<Integer, String> row, Contextful.Fn.Context context) -> row,
                            Requirements.requiresSideInputs(gate))))
            .apply("Snapshot", View.asMap());
    try (Driven run = new Driven(pipeline)) {
      run.send("side", "", "one", 0);
      run.send("side", "", "two", 0);

      run.ask("open", 0);

      assertThat(run.text(view, SnapshotsTest::describe)).isEqualTo(ROWS + " of [two]");
    }
  }

  @ParameterizedTest
  @EnumSource
  void largeSnapshotsFromSeveralTasksAreNeverCutOrMixed(Firing firing) {
    try (Instances instances = new Instances()) {
      App app = instances.app;
      String topic = app.topics().create("versions", 2);
      Running<Map<Integer, String>> running =
          instances.start(
              dir,
              pipeline ->
                  snapshots(
                      Lookups.read(pipeline, app, topic).apply(Values.create()), ROWS, firing),
              "--streamThreads=2");
      for (String round : List.of("a", "b", "c")) {
        instances.produce(6, i -> new ProducerRecord<>(topic, i % 2, "", round + i));
        instances.await(
            "one of the last snapshots",
            () -> {
              String shown = running.isReady() ? running.query(SnapshotsTest::describe) : "";
              assertThat(shown).matches("|" + ROWS + " of \\[\\w+]");
              return shown.matches(".*" + round + "[45].*");
            });
      }
    }
  }

  /** The ticks that are overdue, as after a time with no instance, all come at once. */
  @ParameterizedTest
  @EnumSource
  void aBurstOfTicksLeavesTheLastSnapshotAndADrainKeepsIt(Firing firing) throws IOException {
    long last = Instant.now().getMillis() - 1000;
    try (Instances instances = new Instances()) {
      App app = instances.app;
      List<PCollectionView<String>> singletons = new ArrayList<>();
      Running<Map<Integer, String>> running =
          instances.start(
              dir,
              pipeline -> {
                PCollection<String> ticks =
                    pipeline
                        .apply(
                            PeriodicImpulse.create()
                                .startAt(new Instant(last).minus(Duration.standardHours(20)))
                                .withInterval(Duration.standardHours(1)))
                        .apply(
                            MapElements.into(TypeDescriptors.strings())
                                .via(tick -> "v" + (last - tick.getMillis())));
                PCollectionView<Map<Integer, String>> map = snapshots(ticks, 3, firing);
                PCollection<String> panes = ticks.apply("Panes", firing.window());
                PCollectionView<String> one = panes.apply("One", View.asSingleton());
                PCollectionView<String> latest =
                    panes.apply(Latest.globally()).apply("Latest", View.asSingleton());
                singletons.addAll(List.of(one, latest));
                app.write(afterTheViewsEnd(app.read(pipeline), ticks, map, one, latest));
                return map;
              });
      MillraceResult result = running.result();
      instances.await(
          "the last tick",
          () ->
              running.isReady()
                  && running.query(SnapshotsTest::describe).equals("3 of [v0]")
                  && singletons.stream()
                      .allMatch(
                          view ->
                              result.isReady(view, GlobalWindow.INSTANCE)
                                  && result.query(view, "v0"::equals)));
      instances.send(0, "a");
      instances.await("the element", () -> app.committedInput() >= 1);
      result.drain();
      assertThat(App.finish(result)).isEqualTo(PipelineResult.State.DRAINED);
      assertThat(app.allOutput()).containsExactly("a=3 of [v0] v0 v0");
    }
  }

  private static PCollectionView<Map<Integer, String>> snapshots(
      PCollection<String> versions, int rows, Firing firing) {
    return rows(versions, rows, firing).apply("Snapshot", View.asMap());
  }

  private static PCollection<KV<Integer, String>> rows(
      PCollection<String> versions, int rows, Firing firing) {
    return versions
        .apply(firing.window())
        .apply(
            FlatMapElements.into(
                    TypeDescriptors.kvs(TypeDescriptors.integers(), TypeDescriptors.strings()))
                .via(
                    version ->
                        IntStream.range(0, rows)
                            .mapToObj(key -> KV.of(key, version + " ".repeat(100)))
                            .toList()));
  }

  private static String describe(Map<Integer, String> map) {
    List<String> versions = new ArrayList<>();
    map.forEach((key, value) -> versions.add(value.strip()));
    return versions.size() + " of " + new TreeSet<>(versions);
  }

  /** Answers once the ticks have ended, and that has crossed more shuffles than any view has. */
  private static PCollection<KV<String, String>> afterTheViewsEnd(
      PCollection<KV<String, String>> questions,
      PCollection<String> ticks,
      PCollectionView<Map<Integer, String>> map,
      PCollectionView<String> one,
      PCollectionView<String> latest) {
    PCollection<String> delayed = ticks.apply(Filter.by(tick -> false));
    for (int hop = 0; hop < 4; hop++) {
      delayed = delayed.apply("Hop" + hop, Redistribute.arbitrarily());
    }
    PCollectionView<List<String>> end =
        delayed.apply("Never", Lookups.eachElement()).apply("End", View.asList());
    return questions.apply(
        MapElements.into(TypeDescriptors.kvs(TypeDescriptors.strings(), TypeDescriptors.strings()))
            .via(
                Contextful.fn(
                    (question, context) ->
                        KV.of(
                            question.getKey(),
                            "%s %s %s"
                                .formatted(
                                    describe(context.sideInput(map)),
                                    context.sideInput(one),
                                    context.sideInput(latest))),
                    Requirements.requiresSideInputs(map, one, latest, end))));
  }
}
