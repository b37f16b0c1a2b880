package dev.millrace.internal.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.MillraceOptions;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.runner.ControlOptions;
import dev.millrace.internal.shape.ApplicationShape;
import dev.millrace.internal.upgrade.PipelineVersion;
import dev.millrace.internal.upgrade.StoredSources;
import dev.millrace.internal.upgrade.UpgradePlan;
import dev.millrace.internal.upgrade.UpgradeRequests;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.CrashingRunner;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.values.PBegin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.Test;

/** An application whose read has its offsets in its state keeps the reader that put them there. */
class StoredFallbackTest {
  private static final Layout LAYOUT = new Layout("app", new UUID(1, 1), 2, Map.of("a", 2));

  private static final KafkaIO.Read<byte[], byte[]> CHOSEN =
      KafkaIO.<byte[], byte[]>read()
          .withKeyDeserializer(ByteArrayDeserializer.class)
          .withValueDeserializer(ByteArrayDeserializer.class)
          .withBootstrapServers("127.0.0.1:1")
          .withTopicPartitions(List.of(new TopicPartition("a", 1)));

  /** The first release wrote this manifest for a read like {@link #CHOSEN}, named "In". */
  private static Manifest released() throws IOException {
    return new ObjectMapper()
        .readValue(StoredFallbackTest.class.getResource("/format-1/fallback.json"), Manifest.class);
  }

  @Test
  void theReleasesFallbackOpensUnchanged() throws IOException {
    assertThat(upgrade(released(), "In", CHOSEN).changesNothing()).isTrue();
  }

  @Test
  void itKeepsItsStagesUnderANewName() throws IOException {
    UpgradePlan renamed =
        upgrade(released(), "New", CHOSEN, "--transformNameMapping={\"In\":\"New\"}");

    assertThat(renamed.plan().stages())
        .extracting(Stage::id)
        .isEqualTo(released().stages().stream().map(Manifest.StageEntry::id).toList());
  }

  @Test
  void itBecomesNativeOnceItIsDiscarded() throws IOException {
    String discard = "--transformNameMapping={\"In\":\"\"}";
    UpgradePlan discarded = upgrade(released(), "In", CHOSEN, discard);

    assertThat(discarded.plan().steps(Step.Read.class)).hasSize(1);
    assertThat(upgrade(manifest(discarded), "In", CHOSEN, discard).changesNothing()).isTrue();
  }

  @Test
  void aFallbackIsFoundInsideAnotherOfBeamsSources() {
    Manifest stored =
        manifest(upgrade(null, "In", CHOSEN.withMaxNumRecords(1).externalWithMetadata()));

    assertThat(upgrade(stored, "In", CHOSEN.externalWithMetadata()).plan().steps(Step.Read.class))
        .isEmpty();
  }

  @Test
  void aFallbackStaysOneIfItsFactoryComesToMakeAPlainConsumer() {
    Manifest stored =
        manifest(
            upgrade(null, "In", CHOSEN.withConsumerFactoryFn(c -> new MockConsumer<>("none"))));

    assertThat(
            upgrade(stored, "In", CHOSEN.withConsumerFactoryFn(KafkaConsumer::new))
                .changesNothing())
        .isTrue();
  }

  @Test
  void kafkaIosReaderIsRefusedAPatternThatMatchesADeadLetterTopic() {
    KafkaIO.Read<byte[], byte[]> read =
        KafkaIO.readBytes()
            .withBootstrapServers("127.0.0.1:1")
            .withTopicPattern("a.*")
            .withCheckStopReadingFn(partition -> false);

    assertThatThrownBy(
            () -> upgrade(released(), "In", read, "--deadLetterTopics={\"Enrich\":\"a-failed\"}"))
        .hasMessageContainingAll("'In'", "the dead-letter topic 'a-failed'");
  }

  private static Manifest manifest(UpgradePlan upgrade) {
    return Manifest.of(2, upgrade.plan(), LAYOUT, ReadRanges.NONE, upgrade.shape());
  }

  private static UpgradePlan upgrade(
      Manifest stored, String name, KafkaIO.Read<?, ?> read, String... args) {
    return upgrade(stored, name, read.withoutMetadata(), args);
  }

  private static UpgradePlan upgrade(
      Manifest stored, String name, PTransform<PBegin, ?> read, String... args) {
    MillraceOptions options = PipelineOptionsFactory.fromArgs(args).as(MillraceOptions.class);
    options.setRunner(CrashingRunner.class);
    Pipeline pipeline = Pipeline.create(options);
    pipeline.apply(name, read);
    UpgradeRequests requests = ControlOptions.upgrade(options);
    ApplicationShape shape = stored == null ? ApplicationShape.NONE : stored.shape();
    KafkaBindings bindings =
        KafkaBindings.of(
            pipeline,
            options,
            ClientSettings.of(pipeline, options, false),
            source -> StoredSources.splittableSteps(shape, requests, source));
    UpgradePlan upgrade = new UpgradePlan(PipelineVersion.of(pipeline, bindings, requests), stored);
    upgrade.check("app", List.of());
    return upgrade;
  }
}
