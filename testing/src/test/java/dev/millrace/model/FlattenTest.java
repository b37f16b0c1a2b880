package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.MillraceTestDriver;
import java.util.List;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.BigEndianLongCoder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Keys;
import org.apache.beam.sdk.transforms.KvSwap;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.TimestampedValue;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class FlattenTest {
  private final Pipeline pipeline = Runs.pipeline();

  @Test
  void takesNoInputTheSameInputTwiceAndDifferentCoders() {
    PCollection<Long> varying = pipeline.apply(Create.of(1L, 2L).withCoder(VarLongCoder.of()));
    PCollection<Long> fixed =
        pipeline
            .apply(Create.of(3L).withCoder(BigEndianLongCoder.of()))
            .apply(Redistribute.arbitrarily());
    PCollection<Long> none =
        PCollectionList.<Long>empty(pipeline)
            .apply("None", Flatten.pCollections())
            .setCoder(VarLongCoder.of());
    Seen<Long> nothing = Seen.of(none.apply(Count.globally()));
    Seen<Long> all =
        Seen.of(
            PCollectionList.of(List.of(varying, fixed, none, varying))
                .apply(Flatten.pCollections())
                .apply(Redistribute.arbitrarily()));

    pipeline.run();

    assertThat(nothing.values()).containsExactly(0L);
    assertThat(all.values()).containsExactlyInAnyOrder(1L, 1L, 2L, 2L, 3L);
  }

  @Test
  void itsWatermarkIsTheLeastOfBoundedAndUnboundedInputs() {
    PCollection<KV<String, String>> left = KafkaSteps.OFFLINE.read(pipeline, "Left", "left");
    PCollection<KV<String, String>> bounded =
        pipeline.apply(
            Create.timestamped(TimestampedValue.of(KV.of("k", "created"), new Instant(3)))
                .withCoder(left.getCoder()));
    Seen<?> groups =
        Seen.of(
            PCollectionList.of(
                    Stream.of(left, KafkaSteps.OFFLINE.read(pipeline, "Right", "right"), bounded)
                        .map(input -> input.apply(Runs.<KV<String, String>>fixed(10)))
                        .toList())
                .apply(Flatten.pCollections())
                .apply(GroupByKey.create()));

    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      StringSerializer strings = new StringSerializer();
      driver.createInputTopic("left", strings, strings).pipeInput("k", "left", 1L);
      driver.advanceWatermark("left", new Instant(100));
      driver.advanceWatermark("right", new Instant(9));
      assertThat(groups.values()).isEmpty();

      driver.createInputTopic("right", strings, strings).pipeInput("k", "right", 9L);
      driver.advanceWatermark("right", new Instant(10));
      assertThat(groups.inWindows()).containsExactly("k=[created, left, right] in 0..10");
    }
  }

  @Test
  void iterablesEmitsEachMemberInItsParentsWindow() {
    Script script = new Script().add("a", 1, 1).add("a", 1, 2).add("a", 2, 11).end();
    Seen<Long> members =
        Seen.of(
            script
                .in(pipeline)
                .apply(Runs.fixed(10))
                .apply(GroupByKey.create())
                .apply(Values.create())
                .apply(Flatten.iterables()));

    pipeline.run();

    assertThat(members.inWindows()).containsExactly("1 in 0..10", "1 in 0..10", "2 in 10..20");
  }

  @Test
  void valuesKeysAndKvSwapKeepDuplicatesAndNullsWithNoShuffle() {
    PCollection<KV<String, Long>> pairs =
        new Script().add("a", 1, 0).add("a", 1, 0).add(null, 2, 0).end().in(pipeline);
    Seen<String> keys = Seen.of(pairs.apply(Keys.create()));
    Seen<String> values = Seen.of(pairs.apply(KvSwap.create()).apply(Values.create()));

    pipeline.run();

    assertThat(keys.values()).containsExactly("a", "a", null);
    assertThat(values.values()).containsExactly("a", "a", null);
    assertThat(Runs.plan(pipeline).stages()).hasSize(1);
  }
}
