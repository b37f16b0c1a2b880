package dev.millrace.testing;

import java.util.function.UnaryOperator;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.ToString;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;

/** Pieces of a pipeline from the topic "visits" to the topic "counts". */
final class Visits {
  private static final String SERVERS = "unused:9092";

  private Visits() {}

  static PCollection<String> read(String... flags) {
    PipelineOptions options = PipelineOptionsFactory.fromArgs(flags).create();
    options.setRunner(TestMillraceRunner.class);
    Pipeline pipeline = Pipeline.create(options);
    return pipeline
        .apply(
            "Read",
            KafkaIO.<String, String>read()
                .withBootstrapServers(SERVERS)
                .withTopic("visits")
                .withKeyDeserializer(StringDeserializer.class)
                .withValueDeserializer(StringDeserializer.class)
                .withCreateTime(Duration.ZERO)
                .withoutMetadata())
        .apply("Pages", Values.create());
  }

  /** Counts each page in windows of a minute. */
  static PCollection<String> count(
      PCollection<String> pages, UnaryOperator<Window<String>> trigger) {
    return pages
        .apply("Minutes", trigger.apply(Window.into(FixedWindows.of(Duration.standardMinutes(1)))))
        .apply("Count", Count.perElement())
        .apply("Format", ToString.kvs("="));
  }

  static Pipeline write(PCollection<String> lines) {
    lines.apply(
        "Write",
        KafkaIO.<Void, String>write()
            .withBootstrapServers(SERVERS)
            .withTopic("counts")
            .withValueSerializer(StringSerializer.class)
            .values());
    return lines.getPipeline();
  }
}
