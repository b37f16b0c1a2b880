package dev.millrace.status;

import static dev.millrace.status.Local.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queries two instances on a broker, from Java and over HTTP. */
class RoutedQueriesTest {
  private static final int KEYS = 12;
  private static final String HELD = "held";
  private static final CountDownLatch ENTERED = new CountDownLatch(1);
  private static final CountDownLatch RELEASED = new CountDownLatch(1);

  @TempDir Path directory;
  private final String id = Topics.uniqueName("queries");
  private final String topic = Topics.shared().create("visits", 2);

  @Test
  void eitherInstanceGivesTheCommittedCountAlsoJustAfterItsTaskHasMoved() throws Exception {
    Local server = Local.onFreePort();
    MillraceResult first = start("a", "--queryable=Tally,Count", "--statusPort=" + server.port());
    MillraceResult second = start("b", "--queryable=*", "--statusPort=0");
    try {
      sendToEachKey();
      eventually(
          () ->
              assertThat(
                      Set.copyOf(server.stage("Tally").get("tasks").findValuesAsText("instance")))
                  .hasSize(2));
      for (MillraceResult instance : List.of(first, second)) {
        eventually(() -> assertThat(tallies(instance)).containsOnly(1L));
      }
      eventually(
          () ->
              assertThat(inParallel(key -> fetch(server, "/query?step=Count&key=" + key)))
                  .containsOnly(
                      """
                      {"version":1,"step":"Count","windows":[{"window":\
                      {"start":"1970-01-01T00:00:00.000Z","end":"1970-01-01T00:01:00.000Z"},\
                      "value":1}],"cells":{},"timers":[],"truncated":false}"""));
      assertThat(fetch(server, "/query")).contains("Tally", "<String>").doesNotContain("Private");
      assertThat(server.get("/query?step=Private&key=0").body()).contains("Add it to --queryable");
      assertThat(server.get("/query?step=Tally&kee=0").statusCode()).isEqualTo(400);

      second.cancel();
      assertThat(tallies(first)).containsOnly(1L);
      assertThatThrownBy(() -> second.queryKey("Tally", "0"))
          .hasMessage("This instance has ended.");

      Topics.shared().produce(List.of(new ProducerRecord<>(topic, null, 1L, "0", HELD)));
      assertThat(ENTERED.await(2, TimeUnit.MINUTES)).isTrue();
      assertThatThrownBy(() -> first.queryKey("Tally", "0", Duration.millis(300)))
          .isInstanceOf(IllegalStateException.class)
          .hasMessageContaining("gave no answer within 300 ms");
      eventually(
          () ->
              assertThatThrownBy(() -> first.queryKey("Tally", "0", Duration.millis(300)))
                  .hasMessageContaining("A call of 'Tally"));
      RELEASED.countDown();
      assertThat(tallies(first).get(0)).isEqualTo(2);
    } finally {
      RELEASED.countDown();
      first.cancel();
      second.cancel();
    }
  }

  @Test
  @Tag("long")
  void eitherInstanceFindsEachKeyAfterARescale() throws Exception {
    MillraceResult old = start("a", "--queryable=*", "--statusPort=0", "--shufflePartitions=3");
    try {
      sendToEachKey();
      eventually(() -> assertThat(tallies(old)).containsOnly(1L));
    } finally {
      old.cancel();
    }
    Local server = Local.onFreePort();
    String counts = "--stepPartitions={\"Tally\":5,\"Count\":2}";
    MillraceResult first = start("a", "--queryable=*", "--statusPort=" + server.port(), counts);
    MillraceResult second = start("b", "--queryable=*", "--statusPort=0", counts);
    try {
      eventually(
          () ->
              assertThat(server.stage("Tally").get("tasks").findValuesAsText("instance"))
                  .hasSize(5)
                  .doesNotContain("")
                  .satisfies(names -> assertThat(Set.copyOf(names)).hasSize(2)));
      assertThat(server.stage("Count").get("tasks")).hasSize(2);
      assertThat(tallies(first)).containsOnly(1L);
      assertThat(tallies(second)).containsOnly(1L);
      eventually(
          () ->
              assertThat(inParallel(key -> fetch(server, "/query?step=Count&key=" + key)))
                  .allMatch(body -> body.contains("\"value\":1}")));
    } finally {
      first.cancel();
      second.cancel();
    }
  }

  @Test
  void optionsThatCannotWorkAreRefusedBeforeAnyTopicIsMade() throws Exception {
    assertThatThrownBy(() -> start("a", "--queryable=Tally"))
        .hasMessageContaining("needs --statusPort");
    assertThatThrownBy(() -> start("a", "--queryable=Read", "--statusPort=0"))
        .hasMessageStartingWith("--queryable: 'Read' names no GroupByKey");
    try (Admin admin = Topics.shared().admin()) {
      assertThat(admin.listTopics().names().get()).noneMatch(name -> name.startsWith(id));
    }
  }

  private void sendToEachKey() {
    Topics.shared()
        .produce(
            IntStream.range(0, KEYS)
                .mapToObj(key -> new ProducerRecord<>(topic, null, 1L, "" + key, "visit"))
                .toList());
  }

  private static List<Long> tallies(MillraceResult instance) throws Exception {
    return inParallel(
        key ->
            instance
                .queryKey("Tally", key, Duration.standardMinutes(2))
                .<Long>cell("tally")
                .get(GlobalWindow.INSTANCE));
  }

  private static <T> List<T> inParallel(Function<String, T> query) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<T> answers = new ArrayList<>();
      for (Future<T> answer :
          IntStream.range(0, KEYS)
              .mapToObj(key -> threads.submit(() -> query.apply("" + key)))
              .toList()) {
        answers.add(answer.get());
      }
      return answers;
    } finally {
      threads.shutdownNow();
    }
  }

  private static String fetch(Local server, String path) {
    try {
      return server.get(path).body();
    } catch (IOException | InterruptedException e) {
      throw new AssertionError(e);
    }
  }

  private MillraceResult start(String name, String... more) {
    Pipeline pipeline = Shop.pipeline(id, directory.resolve(name), more);
    PCollection<KV<String, String>> visits =
        pipeline.apply("Read", Shop.read(topic).withoutMetadata());
    visits.apply("Tally", ParDo.of(new Tally()));
    PCollection<KV<String, String>> windowed =
        visits.apply(Window.into(FixedWindows.of(Duration.standardMinutes(1))));
    windowed.apply("Count", Count.perKey());
    windowed.apply("Private", GroupByKey.create());
    return (MillraceResult) pipeline.run();
  }

  private static final class Tally extends DoFn<KV<String, String>, Void> {
    @StateId("tally")
    private final StateSpec<ValueState<Long>> spec = StateSpecs.value();

    @ProcessElement
    public void add(@Element KV<String, String> visit, @StateId("tally") ValueState<Long> tally)
        throws InterruptedException {
      tally.write(Objects.requireNonNullElse(tally.read(), 0L) + 1);
      if (visit.getValue().equals(HELD)) {
        ENTERED.countDown();
        RELEASED.await();
      }
    }
  }
}
