package dev.millrace.joins;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The direct runner shuffles its input, and checks coders and that nothing is mutated. */
class AnyRunnerTest {
  private static final Coder<KV<String, String>> CODER =
      KvCoder.of(NullableCoder.of(StringUtf8Coder.of()), NullableCoder.of(StringUtf8Coder.of()));

  @ParameterizedTest
  @ValueSource(strings = {"DirectRunner", "TestMillraceRunner"})
  void boundedInputsJoinAsTheModelSays(String runner) {
    List<Event> events = new ArrayList<>(Event.random(new SplittableRandom(1), 200, 0));
    // With no offsets, nothing would order two changes of one time.
    Set<Long> times = new HashSet<>();
    events.removeIf(event -> event.topic().equals("table") && !times.add(event.time()));
    check(runner, events);
  }

  @Test
  void aKeyWithMoreThanABatchOfElementsLosesNone() {
    List<Event> events = new ArrayList<>();
    for (int i = 0; i < 2500; i++) {
      events.add(new Event("left", "busy", "l" + i, i));
      events.add(new Event(i % 1200 == 0 ? "right" : "table", "busy", "x" + i, i));
    }
    events.add(new Event("left", "busy", "last", GlobalWindow.INSTANCE.maxTimestamp().getMillis()));
    events.add(new Event("left", "busy", "first", BoundedWindow.TIMESTAMP_MIN_VALUE.getMillis()));
    check("TestMillraceRunner", events);
  }

  private static void check(String runner, List<Event> events) {
    Pipeline pipeline =
        Pipeline.create(PipelineOptionsFactory.fromArgs("--runner=" + runner).create());
    PCollection<KV<String, String>> left = create(pipeline, "left", events);
    Table<String, String> table = create(pipeline, "table", events).apply(Table.fromStream());
    PCollection<String> lines =
        PCollectionList.of(AllJoins.ofStreams(left, create(pipeline, "right", events)))
            .and(AllJoins.ofTable("latest", left, table))
            .and(AllJoins.ofTable("asOf", left, table.asOfEventTime(Duration.ZERO)))
            .apply(Flatten.pCollections());
    List<String> expected = new ArrayList<>(AllJoins.expectedOfStreams(events));
    expected.addAll(AllJoins.expectedOfTable("latest", events, false));
    expected.addAll(AllJoins.expectedOfTable("asOf", events, true));
    Collections.sort(expected);

    PAssert.that(lines)
        .satisfies(
            found -> {
              assertThat(StreamSupport.stream(found.spliterator(), false).sorted())
                  .isEqualTo(expected);
              return null;
            });
    assertThat(pipeline.run().waitUntilFinish()).isEqualTo(PipelineResult.State.DONE);
  }

  private static PCollection<KV<String, String>> create(
      Pipeline pipeline, String topic, List<Event> events) {
    List<TimestampedValue<KV<String, String>>> elements =
        events.stream()
            .filter(event -> event.topic().equals(topic))
            .map(
                e -> TimestampedValue.of(KV.of(e.key(), e.value()), Instant.ofEpochMilli(e.time())))
            .toList();
    return pipeline.apply(topic, Create.timestamped(elements).withCoder(CODER));
  }
}
