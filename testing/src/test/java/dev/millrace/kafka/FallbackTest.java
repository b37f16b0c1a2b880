package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.joda.time.Duration;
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
}
