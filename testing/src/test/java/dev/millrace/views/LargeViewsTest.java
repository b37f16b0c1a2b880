package dev.millrace.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.lifecycle.App;
import dev.millrace.lifecycle.InstanceProcess;
import dev.millrace.testing.internal.broker.TopicCreator;
import dev.millrace.views.SmallHeap.Kind;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Side inputs, and elements that wait for them, that are larger than the instance's heap. */
@Tag("long")
class LargeViewsTest {
  private static final Duration PATIENCE = Duration.ofMinutes(20);
  private static final int PROBES = 2000;

  @TempDir Path dir;
  private final Instances instances = new Instances();
  private final App app = instances.app;

  @ParameterizedTest
  @ValueSource(ints = {500_000, 5_000_000})
  void aMapAnswersRightly(int size) throws IOException {
    build(Kind.MAP, size);
  }

  @ParameterizedTest
  @ValueSource(ints = {100_000, 1_000_000})
  void aMultimapGivesAllOfOneKeysValues(int size) throws IOException {
    build(Kind.MULTIMAP, size);
  }

  @ParameterizedTest
  @ValueSource(ints = {500_000, 5_000_000})
  void anIterableGivesAllItsValues(int size) throws IOException {
    build(Kind.ITERABLE, size);
  }

  @ParameterizedTest
  @ValueSource(ints = {500_000, 5_000_000})
  void aListGivesEachValueByItsIndex(int size) throws IOException {
    build(Kind.LIST, size);
  }

  @Test
  void aTriggeredMapThatOneCallHasMadeIsOnePane() throws IOException {
    build(Kind.SNAPSHOT, 2_000_000);
  }

  private void build(Kind kind, int size) throws IOException {
    long start = System.nanoTime();
    try (InstanceProcess instance =
        SmallHeap.start(app, kind, size, dir, "-XX:TieredStopAtLevel=4")) {
      if (kind == Kind.MAP || kind == Kind.SNAPSHOT) {
        probe(size);
      } else {
        instances.send(0, "all");
        Iterable<String> values =
            () -> LongStream.range(0, size).mapToObj(SmallHeap::value).iterator();
        assertThat(instances.answers(1, PATIENCE))
            .containsExactly("all=" + SmallHeap.digest(values));
      }
      long seconds = Duration.ofNanos(System.nanoTime() - start).toSeconds();
      System.out.printf(
          "%s of %d: %d s from the start to the last answer; %s%n",
          kind, size, seconds, instances.ask(SmallHeap.USAGE));
      instance.terminate();
    }
  }

  /**
   * Looks up keys from all over the map, and one past its end. A key that came twice would throw.
   */
  private void probe(int size) {
    Map<String, String> expected = new HashMap<>(Map.of(Integer.toString(size), "null"));
    for (long key = size - 1; key >= 0; key -= size / PROBES) {
      expected.put(Long.toString(key), SmallHeap.value(key));
    }
    instances.send(0, expected.keySet().toArray(String[]::new));
    assertThat(instances.answers(expected.size(), PATIENCE))
        .containsExactlyInAnyOrderElementsOf(
            expected.entrySet().stream().map(Object::toString).toList());
  }

  @Test
  void aLargeViewGivesTheSameAnswersAfterEveryKindOfRestart() throws IOException {
    int size = 2_000_000;
    Path kept = dir.resolve("kept");
    try (InstanceProcess building = SmallHeap.start(app, Kind.MAP, size, kept)) {
      App.await("a part of the view", () -> instances.viewRecords() > 100);
      building.kill();
    }
    try (InstanceProcess built = SmallHeap.start(app, Kind.MAP, size, kept)) {
      probe(size);
      built.kill();
    }
    for (Path stateDir : List.of(kept, kept, dir.resolve("wiped"))) {
      try (InstanceProcess restarted = SmallHeap.start(app, Kind.MAP, size, stateDir)) {
        probe(size);
        restarted.terminate();
      }
    }
  }

  /** In the first half of the minutes the main input is ahead, and in the second the view. */
  @Test
  void hundredsOfThousandsOfWindowsWaitOrAreShown() throws IOException {
    int half = 200_000;
    String late = app.output() + "-late";
    try (Admin admin = app.topics().admin()) {
      TopicCreator.create(admin, late, 1, Map.of());
    }
    instances.produce(half, i -> inMinute(app.input(), i));
    try (InstanceProcess instance =
        SmallHeap.start(app, Kind.WINDOWS, 0, dir, "-XX:TieredStopAtLevel=4")) {
      for (int part = 1; part <= 10; part++) {
        int taken = part * half / 10;
        App.await(taken + " elements to wait", () -> app.committedInput() >= taken);
      }
      instances.produce(2 * half + 1, i -> inMinute(late, i));
      instances.produce(1, i -> inMinute(app.input(), 2 * half - 1));
      List<ConsumerRecord<String, String>> answers =
          app.topics()
              .consume(
                  app.output(),
                  new StringDeserializer(),
                  new StringDeserializer(),
                  half + 1,
                  PATIENCE);
      assertThat(answers).hasSize(half + 1).allMatch(each -> each.key().equals(each.value()));
      instance.terminate();
    }
  }

  /** The main input's other partitions stay empty, so that no window is deleted. */
  private static ProducerRecord<String, String> inMinute(String topic, int minute) {
    String number = Integer.toString(minute);
    return new ProducerRecord<>(topic, 0, 60_000L * minute, number, number);
  }

  @Test
  void aMillionElementsWaitThroughAKillAndEachComesOutOnce() throws IOException {
    int count = 1_000_000;
    String late = app.output() + "-late";
    try (Admin admin = app.topics().admin()) {
      TopicCreator.create(admin, late, 2, Map.of());
    }
    String padding = "x".repeat(300);
    instances.produce(count, i -> new ProducerRecord<>(app.input(), Integer.toString(i), padding));
    try (InstanceProcess waiting = SmallHeap.start(app, Kind.LATE, 0, dir)) {
      for (int part = 1; part <= 10; part++) {
        int taken = part * count / 10;
        App.await(taken + " elements to wait", () -> app.committedInput() >= taken);
      }
      waiting.kill();
    }
    assertThat(app.allOutput()).isEmpty();

    instances.produce(1, i -> new ProducerRecord<>(late, "", "here"));
    try (InstanceProcess releasing = SmallHeap.start(app, Kind.LATE, 0, dir)) {
      app.topics()
          .consume(app.output(), new StringDeserializer(), new StringDeserializer(), 1, PATIENCE);
      releasing.kill();
    }
    try (InstanceProcess last = SmallHeap.start(app, Kind.LATE, 0, dir)) {
      app.topics()
          .consume(
              app.output(), new StringDeserializer(), new StringDeserializer(), count, PATIENCE);
      last.terminate();
    }

    List<String> answers = app.allOutput();
    BitSet seen = new BitSet();
    answers.forEach(answer -> seen.set(Integer.parseInt(answer.replace("=here", ""))));
    assertThat(List.of(answers.size(), seen.nextClearBit(0))).containsExactly(count, count);
  }
}
