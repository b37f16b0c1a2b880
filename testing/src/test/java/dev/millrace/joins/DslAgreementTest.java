package dev.millrace.joins;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.Joined;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.KTable;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.ValueJoiner;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.BuiltInDslStoreSuppliers;
import org.apache.kafka.streams.state.Stores;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Gives the same records to the joins and to those of the Kafka Streams DSL. */
class DslAgreementTest {
  private static final long START = 10_000;
  private static final java.time.Duration GRACE = java.time.Duration.ofMillis(2 * Event.DISORDER);

  /** The DSL closes windows only as records come, so these keys follow the input. */
  private static final String FLUSH = "flush";

  @TempDir Path directory;

  @Test
  void everyJoinGivesTheDslsResults() {
    agree(0, 400);
  }

  @Tag("long")
  @Test
  void everyJoinGivesTheDslsResultsForManySeeds() {
    LongStream.range(1, 40).forEach(seed -> agree(seed, 1000));
  }

  private void agree(long seed, int count) {
    List<Event> events = Event.random(new SplittableRandom(seed), count, START);
    List<String> dsl = withoutFalseMisses(ofDsl(events));

    assertThat(dsl.stream().map(line -> line.split(" ")[0]).distinct()).hasSize(7);
    assertThat(ofJoins(events).stream().sorted()).as("Seed %d", seed).isEqualTo(dsl);
    assertThat(dsl.stream().filter(line -> line.matches("(inner|left|outer) .*")))
        .isEqualTo(AllJoins.expectedOfStreams(events).stream().sorted().toList());
  }

  /**
   * Leaves out the DSL's "no match" for an element that it also pairs. It gives one at once,
   * whatever the grace, if the element's bound is already behind the stream time.
   */
  private static List<String> withoutFalseMisses(List<String> lines) {
    Set<String> paired =
        lines.stream()
            .map(line -> line.split(" "))
            .filter(words -> words[0].equals("inner"))
            .flatMap(words -> Stream.of(words[2] + " null", "null " + words[3]))
            .collect(Collectors.toSet());
    return lines.stream()
        .filter(
            line -> {
              String[] words = line.split(" ");
              return !words[0].matches("left|outer") || !paired.contains(words[2] + " " + words[3]);
            })
        .toList();
  }

  private static List<String> ofJoins(List<Event> events) {
    try (DrivenJoins joins =
        new DrivenJoins(
            (left, right, table) ->
                PCollectionList.of(AllJoins.ofStreams(left, right))
                    .and(AllJoins.ofTable("latest", left, table))
                    .and(
                        AllJoins.ofTable(
                            "asOf",
                            left.apply(Filter.by(element -> element.getKey() != null)),
                            table.asOfEventTime(AllJoins.HISTORY)))
                    .apply(Flatten.pCollections()))) {
      joins.watermark(0);
      for (int i = 0; i < events.size(); i++) {
        Event event = events.get(i);
        joins.pipe(event.topic(), event.key(), event.value(), event.time());
        if (i % 7 == 0) {
          joins.watermark(event.time() - Event.DISORDER);
        }
      }
      joins.watermark(end(events));
      return joins.output();
    }
  }

  private static long end(List<Event> events) {
    return events.get(events.size() - 1).time() + 1000;
  }

  private List<String> ofDsl(List<Event> events) {
    List<String> lines = new ArrayList<>();
    Properties settings = new Properties();
    settings.put(StreamsConfig.STATE_DIR_CONFIG, directory.toString());
    settings.put(StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    settings.put(StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG, Serdes.StringSerde.class);
    // Otherwise the DSL looks for elements with no match only once in a second of the wall clock.
    settings.put("__emit.interval.ms.kstreams.outer.join.spurious.results.fix__", 0L);
    try (TopologyTestDriver driver = new TopologyTestDriver(dslJoins(lines), settings)) {
      List<Event> all = new ArrayList<>(events);
      all.add(new Event("left", FLUSH, "l", end(events)));
      all.add(new Event("right", FLUSH, "r", end(events)));
      for (Event event : all) {
        for (String topic :
            event.topic().equals("table") ? List.of("table", "versions") : List.of(event.topic())) {
          driver
              .createInputTopic(topic, new StringSerializer(), new StringSerializer())
              .pipeInput(event.key(), event.value(), event.time());
        }
      }
    }
    return lines.stream().filter(line -> !line.contains(FLUSH)).sorted().toList();
  }

  private static Topology dslJoins(List<String> lines) {
    StreamsBuilder builder = new StreamsBuilder();
    KStream<String, String> left = builder.stream("left");
    KStream<String, String> right = builder.stream("right");
    KTable<String, String> latest = builder.table("table");
    KTable<String, String> versions =
        builder.table(
            "versions",
            Materialized.as(
                Stores.persistentVersionedKeyValueStore(
                    "versions", java.time.Duration.ofHours(1))));
    JoinWindows window =
        JoinWindows.ofTimeDifferenceAndGrace(java.time.Duration.ofMillis(AllJoins.AFTER), GRACE)
            .before(java.time.Duration.ofMillis(AllJoins.BEFORE));
    StreamJoined<String, String, String> inMemory =
        StreamJoined.with(new BuiltInDslStoreSuppliers.InMemoryDslStoreSuppliers());
    Joined<String, String, String> waiting =
        Joined.with(Serdes.String(), Serdes.String(), Serdes.String()).withGracePeriod(GRACE);
    // The DSL's buffer takes no null key.
    KStream<String, String> keyed = left.filter((key, value) -> key != null);
    ValueJoiner<String, String, KV<String, String>> pair = KV::of;
    Map.of(
            "inner", left.join(right, pair, window, inMemory),
            "left", left.leftJoin(right, pair, window, inMemory),
            "outer", left.outerJoin(right, pair, window, inMemory),
            "latest-inner", left.join(latest, pair),
            "latest-left", left.leftJoin(latest, pair),
            "asOf-inner", keyed.join(versions, pair, waiting.withName("inner")),
            "asOf-left", keyed.leftJoin(versions, pair, waiting.withName("left")))
        .forEach(
            (kind, results) ->
                results.<Void, Void>process(() -> result -> lines.add(line(kind, result))));
    return builder.build();
  }

  private static String line(String kind, Record<String, KV<String, String>> result) {
    KV<String, String> pair = result.value();
    return AllJoins.line(kind, result.key(), pair.getKey(), pair.getValue(), result.timestamp());
  }
}
