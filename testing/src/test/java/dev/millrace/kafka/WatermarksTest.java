package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.TimestampPolicy;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.WithKeys;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WatermarksTest {
  private static final Duration SECOND = Duration.standardSeconds(1);
  private static final long DAY = Duration.standardDays(1).getMillis();

  private final Topics topics = Topics.shared();
  private final String input = topics.create("in", 3);
  private final String output = topics.create("out", 1);
  private final long now = System.currentTimeMillis();
  @RegisterExtension final Job job = new Job();

  /** Writes the number of records in each window, through two GroupByKeys. */
  private void count(String name, PCollection<KV<String, String>> records, Duration window) {
    records
        .apply(name + " window", Window.into(FixedWindows.of(window)))
        .apply(name + " by key", GroupByKey.create())
        .apply(name + " values", Values.create())
        .apply(name + " flatten", Flatten.iterables())
        .apply(name + " name", WithKeys.of(name))
        .apply(name + " by name", GroupByKey.create())
        .apply(
            name + " size",
            MapValues.into(TypeDescriptors.strings())
                .via(
                    (Iterable<String> all) ->
                        "" + StreamSupport.stream(all.spliterator(), false).count()))
        .setCoder(KvCoder.of(StringUtf8Coder.of(), StringUtf8Coder.of()))
        .apply(name + " write", Job.write(output));
  }

  private Pipeline counting(KafkaIO.Read<String, String> read) {
    Pipeline pipeline = job.pipeline();
    count("n", pipeline.apply("In", read.withoutMetadata()), SECOND);
    return pipeline;
  }

  @Test
  void aWindowClosesAlthoughTwoOfThreePartitionsNeverHadARecord() {
    topics.produce(List.of(Job.record(input, 1, now, "a"), Job.record(input, 1, now, "b")));

    job.start(counting(Job.read(input).withCreateTime(SECOND)));

    assertThat(Job.text(topics.consume(output, 1))).containsExactly("n=2");
  }

  @Test
  void markersAndAbortedRecordsHoldNothingButAnOpenTransactionDoes() {
    long old = now - DAY;
    Job.sendAborted(Job.record(input, 0, old, "aborted"));
    try (Producer<String, String> committed = Job.transaction()) {
      committed.send(Job.record(input, 1, old, "committed"));
      committed.commitTransaction();
    }
    String clock = topics.create("clock", 1);
    topics.produce(List.of(Job.record(clock, 0, old, "tick")));
    Pipeline pipeline = counting(Job.read(input).withCreateTime(Duration.ZERO));
    count(
        "clock",
        pipeline.apply("Clock", Job.read(clock).withCreateTime(Duration.ZERO).withoutMetadata()),
        SECOND);

    try (Producer<String, String> open = Job.transaction()) {
      open.send(Job.record(input, 2, old, "open"));
      open.flush();
      job.start(pipeline);
      assertThat(Job.text(topics.consume(output, 1))).containsExactly("clock=1");
      open.commitTransaction();
    }

    assertThat(Job.text(topics.consume(output, 2))).containsExactly("clock=1", "n=2");
  }

  @Test
  void aWindowClosesAfterARestartWithNoNewRecord() {
    String seen = topics.create("seen", 1);
    topics.produce(List.of(Job.record(input, 0, now, "a")));
    // The first run's delay keeps the window open however slow the machine is.
    Pipeline first = counting(Job.read(input).withCreateTime(Duration.standardHours(1)));
    Job.copy(first, "seen", Job.read(input), seen);
    MillraceResult result = job.start(first);
    topics.consume(seen, 1);
    result.cancel();
    assertThat(topics.readAll(output)).isEmpty();

    Pipeline second = counting(Job.read(input).withCreateTime(SECOND));
    Job.copy(second, "seen", Job.read(input), seen);
    job.start(second);

    assertThat(Job.text(topics.consume(output, 1))).containsExactly("n=1");
  }

  @Test
  void replayingTwoInputsADayApartDropsNothing() {
    String behind = topics.create("behind", 2);
    int each = 30_000;
    List<ProducerRecord<String, String>> records = new ArrayList<>();
    for (int i = 0; i < each; i++) {
      long time = now - 3 * DAY + i * (2 * DAY / each);
      records.add(new ProducerRecord<>(input, i % 3, time, "k" + i % 7, "v"));
      records.add(new ProducerRecord<>(behind, i % 2, time - DAY, "k" + i % 7, "v"));
    }
    topics.produce(records);
    Pipeline pipeline = job.pipeline();
    // Small fetches make the partitions drift apart, and let many watermarks pass between them.
    KafkaIO.Read<String, String> read =
        Job.read()
            .withCreateTime(Duration.ZERO)
            .withConsumerConfigUpdates(Map.of("max.partition.fetch.bytes", 20_000));
    count(
        "n",
        PCollectionList.of(pipeline.apply("Ahead", read.withTopic(input).withoutMetadata()))
            .and(pipeline.apply("Behind", read.withTopic(behind).withoutMetadata()))
            .apply(Flatten.pCollections()),
        Duration.standardHours(1));
    Map<Long, Long> hours =
        records.stream()
            .collect(Collectors.groupingBy(r -> r.timestamp() / 3_600_000, Collectors.counting()));

    job.start(pipeline);

    assertThat(topics.consume(output, hours.size()))
        .extracting(r -> Long.parseLong(r.value()))
        .containsExactlyInAnyOrderElementsOf(hours.values());
  }

  @Test
  void theOtherPoliciesCloseWindowsAndAUsersOwnIsObeyed() {
    String appended = Topics.uniqueName("appended");
    SharedBroker.get().createTopic(appended, 3, Map.of("message.timestamp.type", "LogAppendTime"));
    topics.produce(List.of(Job.record(appended, 0, 0, "a")));
    Pipeline pipeline = job.pipeline();
    count(
        "append",
        pipeline.apply("Append", Job.read(appended).withLogAppendTime().withoutMetadata()),
        SECOND);
    count(
        "clock",
        pipeline.apply("Clock", Job.read(appended).withProcessingTime().withoutMetadata()),
        SECOND);
    count(
        "own",
        pipeline.apply(
            "Own",
            Job.read(input)
                .withTimestampPolicyFactory((p, w) -> new LastValue())
                .withoutMetadata()),
        SECOND);
    topics.produce(
        List.of(
            Job.record(input, 0, 0, "1"),
            Job.record(input, 0, 0, "5000"),
            Job.record(input, 1, 0, "5000")));

    job.start(pipeline);
    assertThat(Job.text(topics.consume(output, 2)))
        .containsExactlyInAnyOrder("append=1", "clock=1");
    topics.produce(List.of(Job.record(input, 2, 0, "2"), Job.record(input, 2, 0, "5000")));

    assertThat(Job.text(topics.consume(output, 3))).last().isEqualTo("own=2");
  }

  @Test
  @Tag("long")
  void aWatermarkThatStandsStillIsLoggedWithItsPartition() {
    topics.produce(List.of(Job.record(input, 0, 0, "1"), Job.record(input, 2, 0, "1")));

    try (CapturedLog log = new CapturedLog()) {
      job.start(counting(Job.read(input).withTimestampPolicyFactory((p, w) -> new LastValue())));
      for (int second = 0; second < 90 && !log.text().contains("holds it"); second++) {
        Cluster.pause(1_000);
      }

      assertThat(log.text())
          .contains("The watermark of 'In'", "Partition " + input + "-1 holds it");
    }
  }

  /** Each value is a time, and only a record moves the watermark. */
  private static final class LastValue extends TimestampPolicy<String, String> {
    private Instant last = BoundedWindow.TIMESTAMP_MIN_VALUE;

    @Override
    public Instant getTimestampForRecord(
        PartitionContext context, KafkaRecord<String, String> record) {
      last = new Instant(Long.parseLong(record.getKV().getValue()));
      return last;
    }

    @Override
    public Instant getWatermark(PartitionContext context) {
      return last;
    }
  }
}
