package dev.millrace.internal.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.ExperimentalOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.CrashingRunner;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.errorhandling.BadRecord;
import org.apache.beam.sdk.transforms.errorhandling.ErrorHandler;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.producer.RoundRobinPartitioner;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class KafkaBindingsTest {
  private final MillraceOptions options = PipelineOptionsFactory.as(MillraceOptions.class);
  private final Pipeline pipeline;

  KafkaBindingsTest() {
    options.setRunner(CrashingRunner.class);
    pipeline = Pipeline.create(options);
  }

  private static KafkaIO.Read<byte[], byte[]> read() {
    return KafkaIO.readBytes().withBootstrapServers("127.0.0.1:1");
  }

  private static KafkaIO.Write<byte[], byte[]> write() {
    return KafkaIO.<byte[], byte[]>write()
        .withBootstrapServers("127.0.0.1:1")
        .withTopic("out")
        .withKeySerializer(ByteArraySerializer.class)
        .withValueSerializer(ByteArraySerializer.class);
  }

  private Plan plan() {
    return Plan.of(pipeline, KafkaBindings.offline(pipeline, options, List.of("a1", "a2", "ba1")));
  }

  private static List<String> kinds(Plan plan) {
    return plan.steps(Step.class).stream().map(step -> step.getClass().getSimpleName()).toList();
  }

  @Test
  void aPlainCopyIsOneReadAndOneWriteUnderTheUsersNames() {
    pipeline.apply("In", read().withTopic("in").withoutMetadata()).apply("Out", write());

    assertThat(plan().steps(Step.class)).extracting(Step::name).containsExactly("In", "Out");
  }

  @Test
  void aPatternMatchesWholeNames() {
    pipeline.apply(read().withTopicPattern("a."));

    assertThat(plan().stages().get(0).topics()).containsExactly("a1", "a2");
  }

  @Test
  void aPatternLeavesOutADeadLetterTopic() {
    options.setDeadLetterTopics(Map.of("Enrich", "a2"));
    pipeline.apply(read().withTopicPattern("a.")).apply("Enrich", Filter.by(record -> true));

    assertThat(plan().stages().get(0).topics()).containsExactly("a1");
  }

  @Test
  void aPatternThatMatchesNothingIsRefused() {
    pipeline.apply("In", read().withTopicPattern("z.*"));

    assertThatThrownBy(this::plan).hasMessageContainingAll("'In'", "z.*", "matches no known topic");
  }

  @Test
  void aRedistributedReadKeepsItsShuffleUnderEitherExpansion() {
    pipeline.apply("Old", read().withTopic("a").withRedistribute());
    pipeline.apply("New", read().withTopic("b").withRedistribute().withStopReadTime(Instant.now()));

    Plan plan = plan();

    assertThat(plan.steps(Step.Read.class)).hasSize(2);
    assertThat(plan.steps(Step.Relay.class)).hasSize(2);
    assertThat(kinds(plan)).doesNotContain("Start");
  }

  @Test
  void tracingKeepsItsStepsAroundNativeOnes() {
    pipeline
        .apply(read().withTopic("in").withEnableOpenTelemetryTracing().withoutMetadata())
        .apply(write().withEnableOpenTelemetryTracing());

    Plan plan = plan();

    assertThat(plan.stages()).hasSize(1);
    assertThat(kinds(plan)).startsWith("Read").endsWith("Write");
    assertThat(plan.toString()).contains("Extract OpenTelemetry", "Propagate OpenTelemetry");
  }

  @Test
  void handlersTakeTheSecondOutputOfNativeSteps() throws Exception {
    try (ErrorHandler<BadRecord, PCollection<BadRecord>> handler =
        pipeline.registerBadRecordErrorHandler(
            Filter.<BadRecord, SerializableFunction<BadRecord, Boolean>>by(bad -> true))) {
      pipeline
          .apply(read().withTopic("in").withBadRecordErrorHandler(handler).withoutMetadata())
          .apply(write().withBadRecordErrorHandler(handler));
    }

    Plan plan = plan();

    assertThat(plan.stages()).hasSize(1);
    assertThat(plan.steps(Step.Read.class).get(0).outputs()).hasSize(2);
    assertThat(plan.steps(Step.Write.class).get(0).outputs()).hasSize(1);
  }

  @Test
  void chosenPartitionsADynamicReadAndAPartitionerAreNative() {
    options.as(ExperimentalOptions.class).setExperiments(List.of("beam_fn_api"));
    pipeline.apply("Dynamic", read().withTopicPattern("a.").withDynamicRead(Duration.ZERO));
    pipeline
        .apply(
            "Chosen",
            read().withTopicPartitions(List.of(new TopicPartition("in", 1))).withoutMetadata())
        .apply(
            write()
                .withProducerConfigUpdates(
                    Map.of("partitioner.class", RoundRobinPartitioner.class.getName())));

    assertThat(kinds(plan())).containsExactlyInAnyOrder("Read", "Read", "Write");
  }

  @Test
  void aPartitionerThatIsMissingIsRefusedByName() {
    pipeline
        .apply(read().withTopic("in").withoutMetadata())
        .apply("Out", write().withProducerConfigUpdates(Map.of("partitioner.class", "Mine")));

    assertThatThrownBy(this::plan).hasMessageContainingAll("'Out'", "partitioner.class", "Mine");
  }

  @Test
  void aFactoryIsNativeOnlyIfItChangesNothingButSettings() {
    KafkaIO.Read<byte[], byte[]> in = read().withTopic("in");
    pipeline.apply("Plain", in.withConsumerFactoryFn(KafkaConsumer::new));
    pipeline.apply(
        "Bytes",
        in.withConsumerFactoryFn(
            config ->
                new KafkaConsumer<>(
                    config, new ByteArrayDeserializer(), new ByteArrayDeserializer())));
    pipeline.apply("Mock", in.withConsumerFactoryFn(config -> new MockConsumer<>("earliest")));
    pipeline.apply(
        "Decrypting",
        in.withConsumerFactoryFn(
            config -> new KafkaConsumer<>(config, (t, bytes) -> bytes, (t, bytes) -> bytes)));
    pipeline.apply(
        "Deaf",
        in.withConsumerFactoryFn(
            config ->
                new KafkaConsumer<>(
                    Map.of("bootstrap.servers", "127.0.0.1:1"),
                    new ByteArrayDeserializer(),
                    new ByteArrayDeserializer())));

    Plan plan = plan();

    assertThat(plan.steps(Step.Read.class))
        .extracting(Step::name)
        .containsExactlyInAnyOrder("Plain", "Bytes");
    assertThat(plan.steps(Step.Splittable.class))
        .extracting(Step::name)
        .containsExactlyInAnyOrder("Mock/Fetch", "Decrypting/Fetch", "Deaf/Fetch");
  }

  @Test
  void aLimitedReadIsOneSplittableStepBeforeItsRedistribution() {
    pipeline.apply("In", read().withTopic("in").withMaxNumRecords(5).withRedistribute());

    Plan plan = plan();

    assertThat(plan.steps(Step.Start.class)).hasSize(1);
    assertThat(plan.steps(Step.Splittable.class)).hasSize(1);
    assertThat(plan.steps(Step.Relay.class)).hasSize(1);
  }

  @Test
  void aRecordToSkipMustBeWellFormedAndOfAnInput() {
    pipeline.apply(read().withTopic("in"));

    options.setSkipRecords(List.of("in:0"));
    assertThatThrownBy(this::plan).hasMessageContaining("topic:partition:offset");
    options.setSkipRecords(List.of("other:0:1"));
    assertThatThrownBy(this::plan).hasMessageContaining("names topic other");
  }
}
