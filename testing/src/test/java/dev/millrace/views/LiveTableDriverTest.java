package dev.millrace.views;

import static dev.millrace.views.Lookups.OFFLINE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.LiveTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.metrics.MetricResult;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class LiveTableDriverTest {
  private final Pipeline pipeline = Lookups.pipeline();

  @Test
  void aRecordSetsItsKeyAndATombstoneDeletesIt() {
    PCollectionView<Map<String, String>> table = Lookups.fromTable(pipeline, OFFLINE, "names");
    try (Driven run = new Driven(pipeline)) {
      assertThat(run.ask("a", 0)).containsExactly("a=null");
      assertThat(run.driver.<Map<String, String>, Boolean>query(table, Map::isEmpty)).isTrue();

      run.send("names", "a", "one", 9);
      run.send("names", "b", "", 8);
      assertThat(run.ask("a", 0)).containsExactly("a=one");
      run.send("names", "a", "two", 7);
      assertThat(run.ask("a", 0)).containsExactly("a=two");
      assertThat(copy(run, table)).isEqualTo(Map.of("a", "two", "b", ""));

      run.send("names", "a", null, 6);
      run.send("names", "never there", null, 5);
      assertThat(run.ask("a", 0)).containsExactly("a=null");
      assertThat(copy(run, table)).isEqualTo(Map.of("b", ""));
      run.driver.finish();
    }
  }

  @Test
  void aDeserializerNeverSeesATombstoneOrAMissingKey() {
    PCollectionView<Map<String, String>> table =
        pipeline.apply(
            LiveTable.of(
                Lookups.topic(OFFLINE, "names")
                    .withKeyDeserializerAndCoder(NoNulls.class, StringUtf8Coder.of())
                    .withValueDeserializerAndCoder(NoNulls.class, StringUtf8Coder.of())));
    try (Driven run = new Driven(pipeline)) {
      run.send("names", "a", "one", 0);
      run.send("names", "b", "two", 0);
      run.send("names", null, "nobody's", 0);
      run.send("names", "a", null, 0);
      assertThat(copy(run, table)).isEqualTo(Map.of("b", "two"));
    }
  }

  /** As many are written: a plain Kafka consumer never hands one a null. */
  public static final class NoNulls implements Deserializer<String> {
    @Override
    public String deserialize(String topic, byte[] data) {
      return new String(data, UTF_8);
    }
  }

  @Test
  void aStreamOverTheTableSurvivesChangesThatComeMeanwhile() {
    PCollectionView<Map<String, String>> table = Lookups.fromTable(pipeline, OFFLINE, "names");
    List<Function<Map<String, String>, Collection<?>>> parts =
        List.of(Map::keySet, Map::values, Map::entrySet);
    try (Driven run = new Driven(pipeline)) {
      int size = 20;
      IntStream.range(0, size).forEach(i -> run.send("names", "a" + i, "v", 0));
      for (Function<Map<String, String>, Collection<?>> part : parts) {
        run.send("names", "late", null, 0);
        Function<Object, Object> change =
            item -> {
              run.send("names", "late", "v", 0);
              return item;
            };
        List<Object> all =
            run.driver.query(table, map -> part.apply(map).stream().map(change).toList());
        assertThat(all).hasSizeBetween(size, size + 1);
      }
    }
  }

  @Test
  void aRecordWithNoKeyIsLeftOutAndCounted() {
    PCollectionView<Map<String, String>> table = Lookups.fromTable(pipeline, OFFLINE, "names");
    try (Driven run = new Driven(pipeline)) {
      run.send("names", null, "nobody's", 0);

      assertThat(copy(run, table)).isEmpty();
      assertThat(run.ask(null, 0)).containsExactly("null=null");
      assertThat(run.driver.metrics().allMetrics().getCounters())
          .filteredOn(counter -> counter.getName().getName().equals("droppedDueToNullKey"))
          .extracting(MetricResult::getAttempted)
          .containsExactly(1L);
    }
  }

  @Test
  void longKeysAndValuesPastTheRecordSizeChangeLikeAnyOther() {
    PCollectionView<Map<String, String>> table = Lookups.fromTable(pipeline, OFFLINE, "names");
    String key = "k".repeat(1000);
    try (Driven run = new Driven(pipeline)) {
      for (int length : new int[] {2_500_000, 900_000, 3, 1_600_000}) {
        String value = Integer.toString(length).repeat(length).substring(0, length);
        run.send("names", key, value, 0);
        assertThat(copy(run, table).equals(Map.of(key, value))).as("at length %d", length).isTrue();
      }
      run.send("names", key, null, 0);
      assertThat(copy(run, table)).isEmpty();
    }
  }

  @Test
  void keysWithoutEqualsAreFoundByTheirBytes() {
    PCollectionView<Map<byte[], String>> table =
        pipeline.apply(
            LiveTable.of(
                KafkaIO.<byte[], String>read()
                    .withBootstrapServers(OFFLINE.servers())
                    .withTopic("names")
                    .withKeyDeserializer(ByteArrayDeserializer.class)
                    .withValueDeserializer(StringDeserializer.class)));
    OFFLINE.write(
        Lookups.answer(OFFLINE.read(pipeline), table, (map, key) -> map.get(key.getBytes(UTF_8))));
    try (Driven run = new Driven(pipeline)) {
      for (String value : List.of("one", "two")) {
        run.send("names", "a", value, 0);
        assertThat(run.ask("a", 0)).containsExactly("a=" + value);
      }
    }
  }

  @Test
  void theMainInputMayReadTheTablesOwnTopic() {
    PCollectionView<Map<String, String>> table =
        Lookups.fromTable(pipeline, OFFLINE, OFFLINE.input());
    try (Driven run = new Driven(pipeline)) {
      assertThat(run.ask("a", 0)).hasSize(1);
      assertThat(copy(run, table)).isEqualTo(Map.of("a", ""));
    }
  }

  @Test
  void anotherRunnerIsRefused() {
    Lookups.fromTable(pipeline, OFFLINE, "names");
    PipelineOptions options = PipelineOptionsFactory.create();
    options.setRunner(org.apache.beam.sdk.testing.CrashingRunner.class);

    assertThatThrownBy(() -> pipeline.run(options))
        .hasMessageContainingAll("LiveTable of topic names", "only on Millrace", "CrashingRunner");
  }

  @Test
  void aReadThatWouldMissOrReorderRecordsIsRefused() {
    KafkaIO.Read<String, String> read = Lookups.topic(OFFLINE, "names");
    Map.of(
            "one topic", read.withTopics(List.of("a", "b")),
            "withStartReadTime", read.withStartReadTime(Instant.EPOCH),
            "withStopReadTime", read.withStopReadTime(Instant.EPOCH),
            "withRedistribute", read.withRedistribute(),
            "group.id", read.withConsumerConfigUpdates(Map.of("group.id", "g")))
        .forEach(
            (option, refused) ->
                assertThatThrownBy(() -> LiveTable.of(refused)).hasMessageContaining(option));
    assertThatThrownBy(
            () ->
                Lookups.pipeline()
                    .apply(
                        LiveTable.of(
                            read.withKeyDeserializerAndCoder(
                                StringDeserializer.class, SerializableCoder.of(String.class)))))
        .hasMessageContaining("deterministic key coder");

    pipeline.apply(
        LiveTable.of(
            read.withCheckStopReadingFn(
                (SerializableFunction<TopicPartition, Boolean>) partition -> false)));
    assertThatThrownBy(() -> new Driven(pipeline))
        .hasMessageContainingAll("LiveTable", "withCheckStopReadingFn");
  }

  private static Map<String, String> copy(Driven run, PCollectionView<Map<String, String>> table) {
    return run.driver.query(table, map -> new HashMap<>(map));
  }
}
