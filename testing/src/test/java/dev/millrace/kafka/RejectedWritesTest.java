package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.io.kafka.ProducerRecordCoder;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.values.TypeDescriptor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A record that Kafka will never take fails the pipeline, and is not tried for ever. */
class RejectedWritesTest {
  private static final TypeDescriptor<ProducerRecord<String, String>> RECORDS =
      new TypeDescriptor<>() {};

  private final Topics topics = Topics.shared();
  private final String input = topics.create("in", 2);
  private final String output = Topics.uniqueName("out");

  @RegisterExtension final Job job = new Job();

  /** The function is given the output topic. */
  private void assertFails(
      SerializableFunction<String, ProducerRecord<String, String>> record, String... because) {
    SharedBroker.get().createTopic(output, 2, Map.of("cleanup.policy", "compact"));
    topics.produce(List.of(Job.record(input, 1, 1, output)));
    Pipeline pipeline = job.pipeline("--stopAtEnd");
    pipeline
        .apply(Job.read(input).withoutMetadata())
        .apply(Values.create())
        .apply(MapElements.into(RECORDS).via(record))
        .setCoder(
            ProducerRecordCoder.of(NullableCoder.of(StringUtf8Coder.of()), StringUtf8Coder.of()))
        .apply(
            "Out",
            Job.write(output)
                .withProducerConfigUpdates(Map.of("max.block.ms", 5_000))
                .getWriteRecordsTransform());

    assertThatThrownBy(() -> job.finish(pipeline))
        .isInstanceOf(Pipeline.PipelineExecutionException.class)
        .hasMessageContainingAll("'Out'", output)
        .hasMessageContainingAll(because);
    assertThat(topics.readAll(output)).isEmpty();
  }

  @Test
  void noKeyInACompactedTopic() {
    assertFails(topic -> new ProducerRecord<>(topic, "v"), "without key");
  }

  @Test
  void aTimestampAtTheEndOfTime() {
    assertFails(topic -> new ProducerRecord<>(topic, 0, Long.MAX_VALUE / 1000, "k", "v"), "range");
  }

  @Test
  void anIllegalTopicName() {
    assertFails(topic -> new ProducerRecord<>(topic + " !", "k", "v"), "nvalid");
  }

  @Test
  @Tag("long")
  void aTopicThatTheBrokerCannotCreate() {
    // Kafka creates no topic whose name differs from another's only in '.' and '_'.
    SharedBroker.get().createTopic(output + ".x", 1);

    assertFails(topic -> new ProducerRecord<>(topic + "_x", "k", "v"), "_x");
  }

  @Test
  @Tag("long")
  void aPartitionThatIsNotThere() {
    assertFails(topic -> new ProducerRecord<>(topic, 7, "k", "v"), "partition 7", "has 2");
  }
}
