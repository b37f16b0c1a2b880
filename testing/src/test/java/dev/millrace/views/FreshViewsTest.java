package dev.millrace.views;

import static dev.millrace.views.Lookups.minute;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.lifecycle.App;
import dev.millrace.views.Instances.Running;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.FlatMapElements;
import org.apache.beam.sdk.transforms.Latest;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.PeriodicImpulse;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.AfterProcessingTime;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Views that change while they are read, on the broker. */
class FreshViewsTest {
  private static final int PANE_SIZE = 20;

  @TempDir Path dir;
  private final Instances instances = new Instances();
  private final App app = instances.app;

  @AfterEach
  void stop() {
    instances.close();
  }

  @Test
  void twoInstancesSeeWholePanesInOrderThroughBursts() {
    replace(1000, 50);
  }

  @Test
  @Tag("long")
  void twoInstancesSeeWholePanesInOrderThroughAThousandThatAreEachPublished() {
    replace(1000, 1);
  }

  /**
   * Pane {@code n} maps each of its keys to {@code n}. Each burst arrives before the next is sent.
   */
  private void replace(int panes, int burst) {
    String topic = app.topics().create("versions", 1);
    List<Running<Map<Integer, String>>> both =
        Stream.of("one", "two")
            .map(
                name ->
                    instances.start(
                        dir.resolve(name),
                        pipeline -> versions(pipeline, topic),
                        Instances.NO_WARM_UP))
            .toList();
    instances.await("both to have tasks", () -> app.busyMembers() == 2);
    int asked = 0;
    try (Producer<String, String> producer = instances.producer()) {
      for (int pane = 1; pane <= panes; pane++) {
        String version = Integer.toString(pane);
        producer.send(new ProducerRecord<>(topic, "", version));
        for (int partition = 0; partition < Instances.PARTITIONS; partition++, asked++) {
          producer.send(new ProducerRecord<>(app.input(), partition, "task" + partition, ""));
        }
        if (pane % burst == 0) {
          awaitPane(both, version);
        }
      }
    }

    Map<String, List<Integer>> seen = new HashMap<>();
    for (String answer : app.awaitOutput(asked)) {
      assertThat(answer).matches("task\\d=\\d+");
      seen.computeIfAbsent(answer.split("=")[0], task -> new ArrayList<>())
          .add(Integer.valueOf(answer.split("=")[1]));
    }
    assertThat(seen.values())
        .hasSize(Instances.PARTITIONS)
        .allSatisfy(versions -> assertThat(versions).hasSize(panes).isSorted());
    System.out.printf(
        "%d reads saw %d different panes%n",
        asked, seen.values().stream().flatMap(List::stream).distinct().count());
    instances.await("old panes to leave the topic", () -> instances.liveViewRecords() <= 2);
    both.forEach(each -> each.result().cancel());
    assertThat(instances.storedViewRows(dir.resolve("one")))
        .isBetween((long) PANE_SIZE, 2L * PANE_SIZE + 5);
  }

  private static void awaitPane(List<Running<Map<Integer, String>>> both, String version) {
    long deadline = System.nanoTime() + App.PATIENCE.toNanos();
    for (Running<Map<Integer, String>> each : both) {
      for (String shown = "0"; !shown.equals(version); Cluster.pause(5)) {
        shown = each.isReady() ? each.query(FreshViewsTest::versionOf) : "0";
        assertThat(shown).matches("\\d+");
        assertThat(deadline - System.nanoTime()).as("time left for pane %s", version).isPositive();
      }
    }
  }

  private PCollectionView<Map<Integer, String>> versions(Pipeline pipeline, String topic) {
    PCollectionView<Map<Integer, String>> view =
        Lookups.read(pipeline, app, topic)
            .apply(
                FlatMapElements.into(
                        TypeDescriptors.kvs(TypeDescriptors.integers(), TypeDescriptors.strings()))
                    .via(
                        record ->
                            IntStream.range(0, PANE_SIZE)
                                .mapToObj(key -> KV.of(key, record.getValue()))
                                .toList()))
            .apply(Lookups.eachElement())
            .apply(View.asMap());
    app.write(Lookups.answer(app.read(pipeline), view, (map, key) -> versionOf(map)));
    return view;
  }

  /** The one value of a whole pane, and otherwise all that was found. */
  private static String versionOf(Map<Integer, String> pane) {
    List<String> values = IntStream.range(0, PANE_SIZE).mapToObj(pane::get).distinct().toList();
    return values.size() == 1 && pane.size() == PANE_SIZE ? values.get(0) : pane.toString();
  }

  @Test
  void aBurstOfPanesReplacesASingletonWithoutABacklog() {
    String topic = app.topics().create("settings", 1);
    int panes = 5000;
    instances.produce(panes, i -> new ProducerRecord<>(topic, "", "v" + i));

    Running<String> running =
        instances.start(
            dir,
            pipeline -> {
              PCollectionView<String> view =
                  Lookups.read(pipeline, app, topic)
                      .apply(Values.create())
                      .apply(Lookups.eachElement())
                      .apply(View.asSingleton());
              app.write(Lookups.answer(app.read(pipeline), view, (value, key) -> value));
              return view;
            });

    instances.await("the last pane", () -> running.isReady() && running.query("v4999"::equals));
    assertThat(instances.ask("a")).containsExactly("a=v4999");
    assertThat(instances.viewRecords()).isLessThan(panes / 5);
  }

  @Test
  void bothSlowlyChangingPatternsOfBeamsGuideFollowTheirSource() {
    Duration second = Duration.standardSeconds(1);
    Running<Long> latest =
        instances.start(
            dir,
            pipeline -> {
              PCollectionView<List<Long>> windowed =
                  pipeline
                      .apply(
                          PeriodicImpulse.create()
                              .startAt(Instant.now().minus(second))
                              .withInterval(second)
                              .applyWindowing())
                      .apply(
                          MapElements.into(TypeDescriptors.longs())
                              .via(tick -> tick.getMillis() / 1000))
                      .apply("Windowed", View.asList());
              app.write(
                  Lookups.answer(
                      app.read(pipeline).apply("Seconds", Window.into(FixedWindows.of(second))),
                      windowed,
                      (ticks, key) -> ticks));
              return pipeline
                  .apply(org.apache.beam.sdk.io.GenerateSequence.from(0).withRate(1, second))
                  .apply(
                      Window.<Long>into(new GlobalWindows())
                          .triggering(
                              Repeatedly.forever(AfterProcessingTime.pastFirstElementInPane()))
                          .discardingFiredPanes())
                  .apply(Latest.globally())
                  .apply("Latest", View.asSingleton());
            });

    long soon = Instant.now().getMillis() / 1000 + 1;
    instances.send(soon * 1000, "a");
    instances.send((soon + 1) * 1000, "b");
    assertThat(instances.answers(2))
        .containsExactlyInAnyOrder("a=[" + soon + "]", "b=[" + (soon + 1) + "]");
    instances.await("a first value", latest::isReady);
    long first = latest.query(value -> value);
    instances.await("a later value", () -> latest.query(value -> value > first));
  }

  @Test
  void aThousandWindowsOfWhichEveryTenthIsEmptyLeaveTheStoreAndTheTopic() {
    String topic = app.topics().create("prices", 2);
    Running<Map<String, String>> running =
        instances.start(
            dir,
            pipeline -> {
              PCollectionView<Map<String, String>> view =
                  Lookups.read(pipeline, app, topic)
                      .apply("SideMinutes", Lookups.minutes())
                      .apply(View.asMap());
              app.write(
                  Lookups.answer(app.read(pipeline).apply(Lookups.minutes()), view, Map::get));
              return view;
            });
    int round = 200;
    for (int from = 0; from < 1000; from += round) {
      int first = from;
      int last = from + round - 1;
      List<String> expected =
          IntStream.range(Math.max(0, first - 2), last - 1)
              .mapToObj(at -> at + "=" + (at % 10 == 0 ? null : "p" + at))
              .toList();
      instances.produce(round, i -> record(app.input(), i % Instances.PARTITIONS, first + i, ""));
      app.topics()
          .produce(
              IntStream.rangeClosed(first, last)
                  .filter(at -> at % 10 != 0)
                  .mapToObj(at -> record(topic, at % 2, at, "p" + at))
                  .toList());
      // A partition's watermark is its last record's time, so two windows wait for the next round.
      assertThat(instances.answers(expected.size())).containsExactlyInAnyOrderElementsOf(expected);
      instances.await("old windows to go", () -> instances.liveViewRecords() <= 12);
    }

    assertThat(running.result().isReady(running.view(), minute(501))).isFalse();
    running.result().cancel();
    assertThat(instances.storedViewRows(dir)).isLessThanOrEqualTo(19);
  }

  private static ProducerRecord<String, String> record(
      String topic, int partition, int minute, String value) {
    return new ProducerRecord<>(
        topic, partition, 60_000L * minute, Integer.toString(minute), value);
  }
}
