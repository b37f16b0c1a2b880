package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.runner.Applications;
import dev.millrace.internal.start.PlannedApplication;
import java.time.Duration;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A program that counts on the first release's timeout of 10 s still runs. */
class TransactionTimeoutTest {
  private static final String NAME = "transaction.timeout.ms";

  @RegisterExtension final Job job = new Job();

  private PlannedApplication plan(Map<String, Object> ofTheWrite, String... args) {
    Pipeline pipeline = job.pipeline(args);
    pipeline
        .apply(Job.read("in").withoutMetadata())
        .apply(Job.write("out").withProducerConfigUpdates(ofTheWrite));
    return Applications.plan(pipeline, pipeline.getOptions().as(MillraceOptions.class));
  }

  private static String setting(String key, int millis) {
    return "--kafkaSettings={\"%s\":\"%d\"}".formatted(key, millis);
  }

  private static void assertTenSeconds(PlannedApplication application) {
    try (application) {
      assertThat(application.transactionTimeout()).isEqualTo(Duration.ofSeconds(10));
      assertThat(application.streamsSettings()).containsEntry("producer." + NAME, 10_000);
      assertThat(application.fixedSettings()).containsEntry("producer." + NAME, 10_000);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {NAME, "producer." + NAME})
  void aSettingOfTenSecondsActsAsTheOption(String key) {
    assertTenSeconds(plan(Map.of(), setting(key, 10_000)));
  }

  @Test
  void aWritesTenSecondsActAsTheOption() {
    assertTenSeconds(plan(Map.of(NAME, 10_000)));
  }

  @Test
  void anotherValueOrOneThatContradictsTheOptionIsRefused() {
    assertThatThrownBy(() -> plan(Map.of(), setting(NAME, 20_000)))
        .hasMessageContaining("Use --transactionTimeoutSeconds");
    assertThatThrownBy(() -> plan(Map.of(NAME, 10_000), "--transactionTimeoutSeconds=60"))
        .hasMessageContaining("Use --transactionTimeoutSeconds");
  }
}
