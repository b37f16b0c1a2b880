package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.testing.support.SharedBroker;
import dev.millrace.testing.support.Topics;
import java.util.List;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.transforms.Filter;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A read's pattern also fits the name of the job's dead-letter topic. */
class PatternDeadLettersTest {
  private final Topics topics = Topics.shared();
  private final String orders = topics.create("orders", 2);
  private final String failed = orders + "-failed";
  private final String output = topics.create("out", 2);
  private final String deadLetters = "--deadLetterTopics={\"Enrich\":\"%s\"}".formatted(failed);
  @RegisterExtension final Job job = new Job();

  @BeforeEach
  void fill() {
    SharedBroker.get().createTopic(failed, 3, Map.of("retention.ms", "-1"));
    topics.produce(List.of(Job.record(orders, 1, 1, "a"), Job.record(failed, 2, 1, "dead")));
  }

  private Pipeline enriched(boolean fallback, String... options) {
    KafkaIO.Read<String, String> read = Job.read().withTopicPattern(orders + ".*");
    Pipeline pipeline = job.pipeline(options);
    pipeline
        .apply("In", (fallback ? withOwnConsumer(read) : read).withoutMetadata())
        .apply("Enrich", Filter.by(order -> true))
        .apply("Out", Job.write(output));
    return pipeline;
  }

  private static KafkaIO.Read<String, String> withOwnConsumer(KafkaIO.Read<String, String> read) {
    return read.withConsumerFactoryFn(config -> new KafkaConsumer<byte[], byte[]>(config) {});
  }

  @ParameterizedTest(name = "fallback: {0}")
  @ValueSource(booleans = {false, true})
  void deadLettersAreNotRead(boolean fallback) {
    job.finish(enriched(fallback, deadLetters, "--stopAtEnd"));

    assertThat(Job.text(topics.readAll(output))).containsExactly("k=a");
  }

  @ParameterizedTest(name = "fallback: {0}")
  @ValueSource(booleans = {false, true})
  @Tag("long")
  void aReadLetsGoOfATopicThatComesToHoldDeadLetters(boolean fallback) {
    MillraceResult first = job.start(enriched(fallback));
    topics.consume(output, 2);
    first.cancel();
    topics.produce(List.of(Job.record(orders, 0, 1, "b"), Job.record(failed, 2, 1, "later")));

    job.finish(enriched(fallback, deadLetters, "--stopAtEnd"));

    assertThat(Job.text(topics.readAll(output))).containsExactlyInAnyOrder("k=a", "k=dead", "k=b");
  }
}
