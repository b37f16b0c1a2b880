package dev.millrace.flow;

import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.TimestampPolicy;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.join.CoGbkResult;
import org.apache.beam.sdk.transforms.join.CoGroupByKey;
import org.apache.beam.sdk.transforms.join.KeyedPCollectionTuple;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.joda.time.Instant;

/**
 * The history and the steps that the tests of flow control share. Each of two partitions has a
 * record every 10 ms from the epoch on, and ten keys take turns.
 */
public final class Backfills {
  public static final int PARTITIONS = 2;
  public static final int GAP_MILLIS = 10;
  private static final int KEYS = 10;
  private static final int WINDOW_MILLIS = 1000;

  /** A key has this many records of one input in each window. */
  public static final int GROUP = PARTITIONS * WINDOW_MILLIS / GAP_MILLIS / KEYS;

  private static final TupleTag<String> LEFT = new TupleTag<>("left");
  private static final TupleTag<String> RIGHT = new TupleTag<>("right");

  private Backfills() {}

  /** Returns this many records for each partition. */
  public static Stream<ProducerRecord<String, String>> history(String topic, int count, int bytes) {
    String value = "x".repeat(bytes);
    return IntStream.range(0, count * PARTITIONS)
        .mapToObj(
            each -> {
              long index = each / PARTITIONS;
              return new ProducerRecord<>(
                  topic, each % PARTITIONS, index * GAP_MILLIS, key(index), value);
            });
  }

  public static String key(long index) {
    return "k" + index % KEYS;
  }

  /** A partition ends its windows once its policy has been asked so often with no record. */
  public static PCollection<KV<String, String>> read(
      Pipeline pipeline, String name, String servers, String topic, int patience) {
    return pipeline.apply(
        name,
        KafkaIO.<String, String>read()
            .withBootstrapServers(servers)
            .withTopic(topic)
            .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
            .withKeyDeserializer(StringDeserializer.class)
            .withValueDeserializer(StringDeserializer.class)
            .withTimestampPolicyFactory((partition, stored) -> new IdleAfter(patience, stored))
            .withoutMetadata());
  }

  public static PCollection<KV<String, String>> inWindows(PCollection<KV<String, String>> input) {
    return input.apply(
        input.getName() + " windows", Window.into(FixedWindows.of(Duration.millis(WINDOW_MILLIS))));
  }

  /** Gives the sizes of both sides of each key and window, as {@code LEFT+RIGHT}. */
  public static PCollection<KV<String, String>> join(
      PCollection<KV<String, String>> left, PCollection<KV<String, String>> right) {
    return KeyedPCollectionTuple.of(LEFT, left)
        .and(RIGHT, right)
        .apply("Join", CoGroupByKey.create())
        .apply("Sizes", ParDo.of(new Sizes()));
  }

  /** Returns what {@link #join} gives for two histories of this many records. */
  public static Stream<String> joined(int count) {
    return Stream.generate(() -> GROUP + "+" + GROUP).limit((long) count * PARTITIONS / GROUP);
  }

  public static void write(PCollection<KV<String, String>> results, String servers, String topic) {
    results.apply(
        "Write " + topic,
        KafkaIO.<String, String>write()
            .withBootstrapServers(servers)
            .withTopic(topic)
            .withKeySerializer(StringSerializer.class)
            .withValueSerializer(StringSerializer.class));
  }

  /** Gives each element a value of this many bytes. */
  public static final class Resize extends DoFn<KV<String, String>, KV<String, String>> {
    private final String value;

    public Resize(int bytes) {
      value = "x".repeat(bytes);
    }

    @ProcessElement
    public void resize(
        @Element KV<String, String> element, OutputReceiver<KV<String, String>> out) {
      out.output(KV.of(element.getKey(), value));
    }
  }

  private static final class Sizes extends DoFn<KV<String, CoGbkResult>, KV<String, String>> {
    @ProcessElement
    public void count(
        @Element KV<String, CoGbkResult> group, OutputReceiver<KV<String, String>> out) {
      out.output(KV.of(group.getKey(), size(group, LEFT) + "+" + size(group, RIGHT)));
    }

    private static long size(KV<String, CoGbkResult> group, TupleTag<String> side) {
      return StreamSupport.stream(group.getValue().getAll(side).spliterator(), false).count();
    }
  }

  /** Like many a user's policy, it goes by silence and ignores the backlog. */
  private static final class IdleAfter extends TimestampPolicy<String, String> {
    private final int patience;
    private Instant last;
    private int askedInSilence;

    IdleAfter(int patience, Optional<Instant> stored) {
      this.patience = patience;
      last = stored.orElse(BoundedWindow.TIMESTAMP_MIN_VALUE);
    }

    @Override
    public Instant getTimestampForRecord(
        PartitionContext context, KafkaRecord<String, String> record) {
      askedInSilence = 0;
      last = new Instant(record.getTimestamp());
      return last;
    }

    @Override
    public Instant getWatermark(PartitionContext context) {
      return ++askedInSilence > patience ? last.plus(Duration.standardDays(1)) : last;
    }
  }
}
