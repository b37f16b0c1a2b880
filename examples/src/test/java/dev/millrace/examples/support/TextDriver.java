package dev.millrace.examples.support;

import dev.millrace.testing.MillraceTestDriver;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** A {@link MillraceTestDriver} for text topics, with times such as 09:30 on one day. */
public final class TextDriver implements AutoCloseable {
  public static final String SERVERS = "unused:9092";

  private final MillraceTestDriver driver;

  public TextDriver(java.util.function.Consumer<Pipeline> build) {
    Pipeline pipeline =
        Pipeline.create(PipelineOptionsFactory.fromArgs("--runner=TestMillraceRunner").create());
    build.accept(pipeline);
    driver = MillraceTestDriver.start(pipeline);
  }

  public static Instant at(String time) {
    return Instant.parse("2026-01-01T" + time + "Z");
  }

  public void send(String topic, String time, String key, @Nullable String value) {
    driver
        .createInputTopic(topic, new StringSerializer(), new StringSerializer())
        .pipeInput(key, value, at(time).getMillis());
  }

  public void advanceWatermark(Instant watermark) {
    driver.advanceWatermark(watermark);
  }

  /** Returns what was written since the last call, as lines. */
  public List<String> read(String topic) {
    return driver
        .createOutputTopic(topic, new StringDeserializer(), new StringDeserializer())
        .readKeyValuesToList()
        .stream()
        .map(record -> record.key + ": " + record.value)
        .toList();
  }

  @Override
  public void close() {
    driver.close();
  }
}
