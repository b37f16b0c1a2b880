package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.io.kafka.KafkaRecord;
import org.apache.beam.sdk.io.kafka.KafkaSourceDescriptor;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.Max;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FallbackTest {
  private final Topics topics = Topics.shared();
  private final String input = topics.create("in", 2);
  private final String output = topics.create("out", 2);
  @RegisterExtension final Job job = new Job();

  @Test
  void theUsersOwnClientsAreUsedAndARestartRepeatsNoInput() {
    topics.produce(List.of(Job.record(input, 0, 1, "a"), Job.record(input, 1, 1, "b")));

    try (CapturedLog log = new CapturedLog()) {
      MillraceResult first = job.start(withOwnClients());
      topics.consume(output, 2);
      first.cancel();
      assertThat(log.text())
          .contains("'In' runs KafkaIO's own splittable reader, because of withConsumerFactoryFn")
          .contains("'Out' runs KafkaIO's own writer, because of withProducerFactoryFn");
    }
    topics.produce(List.of(Job.record(input, 0, 1, "c"), Job.record(input, 1, 1, "d")));
    job.start(withOwnClients());

    assertThat(Job.text(topics.consume(output, 4)))
        .containsExactlyInAnyOrder("k=a", "k=b", "k=c", "k=d");
  }

  /** The steps' own address is no address at all: only their factories know the broker. */
  private Pipeline withOwnClients() {
    String servers = topics.bootstrapServers();
    Pipeline pipeline = job.pipeline("--bootstrapServers=" + servers);
    pipeline
        .apply(
            "In",
            Job.readAt("none")
                .withTopic(input)
                .withConsumerFactoryFn(config -> new KafkaConsumer<>(at(servers, config)))
                .withoutMetadata())
        .apply(
            "Out",
            Job.writeAt("none", output)
                .withProducerFactoryFn(config -> new KafkaProducer<>(at(servers, config))));
    return pipeline;
  }

  private static Map<String, Object> at(String servers, Map<String, Object> config) {
    Map<String, Object> moved = new HashMap<>(config);
    moved.put("bootstrap.servers", servers);
    return moved;
  }

  @Test
  @Tag("long")
  void aStopFunctionEndsTheReadAndADynamicReadFindsANewTopic() {
    topics.produce(List.of(Job.record(input, 0, 1, "a"), Job.record(input, 1, 1, "b")));
    Pipeline pipeline = job.pipeline("--experiments=beam_fn_api");
    Job.copy(
        pipeline,
        "stop",
        Job.read(input)
            .withCheckStopReadingFn(
                (SerializableFunction<TopicPartition, Boolean>) p -> p.partition() == 0),
        output);
    Job.copy(
        pipeline,
        "dynamic",
        Job.read().withTopicPattern(input + "-.*").withDynamicRead(Duration.standardSeconds(1)),
        output);

    job.start(pipeline);
    SharedBroker.get().createTopic(input + "-new", 2, Map.of("retention.ms", "-1"));
    topics.produce(List.of(Job.record(input + "-new", 1, 1, "c")));

    assertThat(Job.text(topics.consume(output, 2)))
        .containsExactlyInAnyOrder("stop=b", "dynamic=c");
  }

  @Test
  @Tag("long")
  void manyIdlePartitionsDoNotOutlastTheTransaction() {
    String wide = topics.create("wide", 24);
    topics.produce(List.of(Job.record(wide, 23, 1, "a")));
    Pipeline pipeline = job.pipeline();
    Job.copy(
        pipeline,
        "in",
        Job.read()
            .withTopicPartitions(
                IntStream.range(0, 24).mapToObj(p -> new TopicPartition(wide, p)).toList()),
        output);

    try (CapturedLog log = new CapturedLog()) {
      job.start(pipeline);
      topics.consume(output, 1);
      topics.produce(List.of(Job.record(wide, 23, 1, "b")));

      assertThat(Job.text(topics.consume(output, 2))).containsExactly("in=a", "in=b");
      assertThat(log.text()).doesNotContain("A transaction");
    }
  }

  @Test
  void aFallbackReadWindowsCommitsItsOffsetsAndEndsAtItsStopTime() {
    String group = Topics.uniqueName("group");
    topics.produce(
        List.of(
            Job.record(input, 0, 10, "a"), Job.record(input, 0, 5_000, "late"),
            Job.record(input, 1, 20, "b"), Job.record(input, 1, 5_000, "late")));
    Pipeline pipeline = job.pipeline();
    pipeline
        .apply(
            Job.read()
                .withTopicPartitions(
                    List.of(new TopicPartition(input, 0), new TopicPartition(input, 1)))
                .withConsumerConfigUpdates(Map.of("group.id", group))
                .commitOffsetsInFinalize()
                .withCreateTime(Duration.ZERO)
                .withStopReadTime(new Instant(5_000))
                .withoutMetadata())
        .apply(Window.into(FixedWindows.of(Duration.standardSeconds(1))))
        .apply(Max.perKey())
        .apply(Job.write(output));

    job.finish(pipeline);

    assertThat(Job.text(topics.readAll(output))).containsExactly("k=b");
    try (Admin admin = topics.admin()) {
      assertThat(
              Cluster.await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                  .values())
          .extracting(OffsetAndMetadata::offset)
          .containsExactly(1L, 1L);
    }
  }

  @Test
  @Tag("long")
  void sourceDescriptorsAreReadBesideIdlePartitions() {
    String wide = topics.create("wide", 12);
    topics.produce(List.of(Job.record(wide, 11, 1, "a")));
    Pipeline pipeline = job.pipeline("--bootstrapServers=" + topics.bootstrapServers());
    pipeline
        .apply(
            Create.of(
                IntStream.range(0, 12)
                    .mapToObj(
                        p ->
                            KafkaSourceDescriptor.of(
                                new TopicPartition(wide, p), 0L, null, null, null, null))
                    .toList()))
        .apply(
            KafkaIO.<String, String>readSourceDescriptors()
                .withBootstrapServers(topics.bootstrapServers())
                .withKeyDeserializer(StringDeserializer.class)
                .withValueDeserializer(StringDeserializer.class))
        .apply(
            MapElements.into(
                    TypeDescriptors.kvs(TypeDescriptors.strings(), TypeDescriptors.strings()))
                .via(KafkaRecord::getKV))
        .apply(Job.write(output));

    job.start(pipeline);

    assertThat(Job.text(topics.consume(output, 1))).containsExactly("k=a");
  }
}
