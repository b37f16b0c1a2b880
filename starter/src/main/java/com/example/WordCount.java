package com.example;

import dev.millrace.MillraceOptions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.FlatMapElements;
import org.apache.beam.sdk.transforms.ToString;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;

/** Counts the words of the topic "lines" in windows of ten seconds, into the topic "counts". */
public final class WordCount {
  private WordCount() {}

  public static void main(String[] args) {
    MillraceOptions options = PipelineOptionsFactory.fromArgs(args).as(MillraceOptions.class);
    if (options.getBootstrapServers() == null) {
      System.err.println(
          "Give --runner=MillraceRunner --applicationId=NAME --bootstrapServers=HOST:PORT");
      System.exit(2);
    }
    build(options).run().waitUntilFinish();
  }

  static Pipeline build(MillraceOptions options) {
    KafkaIO.Read<String, String> lines =
        KafkaIO.<String, String>read()
            .withBootstrapServers(options.getBootstrapServers())
            .withTopic("lines")
            .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"))
            .withKeyDeserializer(StringDeserializer.class)
            .withValueDeserializer(StringDeserializer.class)
            // Event time is the record's timestamp, which may be 5 s out of order.
            .withCreateTime(Duration.standardSeconds(5));
    KafkaIO.Write<Void, String> counts =
        KafkaIO.<Void, String>write()
            .withBootstrapServers(options.getBootstrapServers())
            .withTopic("counts")
            .withValueSerializer(StringSerializer.class);

    // Topics and stores are named after the steps, so a name is part of the stored state.
    Pipeline pipeline = Pipeline.create(options);
    pipeline
        .apply("Read", lines.withoutMetadata())
        .apply("Lines", Values.create())
        .apply("Words", FlatMapElements.into(TypeDescriptors.strings()).via(WordCount::words))
        .apply("Window", Window.into(FixedWindows.of(Duration.standardSeconds(10))))
        .apply("Count", Count.perElement())
        .apply("Format", ToString.kvs(": "))
        .apply("Write", counts.values());
    return pipeline;
  }

  /** A tombstone's value is null. */
  private static List<String> words(String line) {
    return line == null
        ? List.of()
        : Stream.of(line.split("\\s+")).filter(word -> !word.isEmpty()).toList();
  }
}
