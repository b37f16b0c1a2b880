package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.millrace.MillraceOptions;
import dev.millrace.testing.MillraceTestDriver;
import java.util.List;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TestOutputTopic;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class WordCountTest {
  @Test
  void countsTheWordsOfAWindowOnceItHasEnded() {
    MillraceOptions options =
        PipelineOptionsFactory.fromArgs(
                "--runner=TestMillraceRunner", "--bootstrapServers=unused:9092")
            .as(MillraceOptions.class);

    try (MillraceTestDriver driver = MillraceTestDriver.start(WordCount.build(options))) {
      TestInputTopic<String, String> lines =
          driver.createInputTopic("lines", new StringSerializer(), new StringSerializer());
      TestOutputTopic<String, String> counts =
          driver.createOutputTopic("counts", new StringDeserializer(), new StringDeserializer());

      lines.pipeInput(null, "to be or", 1_000L);
      lines.pipeInput(null, "not to be", 9_000L);
      lines.pipeInput(null, "that is the question", 11_000L);
      assertTrue(counts.isEmpty());

      driver.advanceWatermark(Instant.ofEpochMilli(10_000));
      List<String> written = counts.readValuesToList().stream().sorted().toList();
      driver.expect(() -> assertEquals(List.of("be: 2", "not: 1", "or: 1", "to: 2"), written));
    }
  }
}
