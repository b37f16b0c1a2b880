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
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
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
  void aFallbackRunsTheSplittableReaderEvenIfTheOldOneWasAskedFor() {
    options.as(ExperimentalOptions.class).setExperiments(List.of("use_deprecated_read"));
    pipeline.apply(
        read().withTopicPartitions(List.of(new TopicPartition("in", 1))).withoutMetadata());

    Plan plan = plan();

    assertThat(plan.steps(Step.Read.class)).isEmpty();
    assertThat(plan.toString())
        .contains("ReadSourceDescriptors")
        .doesNotContain("KafkaUnboundedSource");
    assertThat(options.as(ExperimentalOptions.class).getExperiments())
        .containsExactly("use_deprecated_read");
  }

  @Test
  void aWriteWithItsOwnPartitionerFallsBack() {
    pipeline
        .apply(read().withTopic("in").withoutMetadata())
        .apply(write().withProducerConfigUpdates(Map.of("partitioner.class", "Mine")));

    assertThat(plan().steps(Step.Write.class)).isEmpty();
  }

  @Test
  void aLimitOnRecordsIsRefusedByName() {
    pipeline.apply("In", read().withTopic("in").withMaxNumRecords(5));

    assertThatThrownBy(this::plan)
        .isInstanceOf(UnsupportedOperationException.class)
        .hasMessageContainingAll("'In'", "withMaxNumRecords", "--stopAtEnd");
  }

  @Test
  @SuppressWarnings("deprecation")
  void anOptionThatTheFallbackLacksIsRefusedByName() {
    pipeline.apply(
        "In",
        read()
            .withTopicPartitions(List.of(new TopicPartition("in", 0)))
            .withWatermarkFn(pair -> Instant.EPOCH));

    assertThatThrownBy(this::plan).hasMessageContainingAll("'In'", "withWatermarkFn");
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
