package dev.millrace.joins;

import dev.millrace.testing.MillraceTestDriver;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.metrics.MetricNameFilter;
import org.apache.beam.sdk.metrics.MetricResult;
import org.apache.beam.sdk.metrics.MetricsFilter;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** A pipeline of the topics {@code left}, {@code right} and {@code table} on the test driver. */
final class DrivenJoins implements AutoCloseable {
  private static final String SERVERS = "unused.invalid:9092";

  /** Builds the joins of the three inputs. */
  interface Steps {
    PCollection<String> build(
        PCollection<KV<String, String>> left,
        PCollection<KV<String, String>> right,
        Table<String, String> table);
  }

  private final MillraceTestDriver driver;

  DrivenJoins(Steps steps) {
    Pipeline pipeline =
        Pipeline.create(PipelineOptionsFactory.fromArgs("--runner=MillraceRunner").create());
    Table<String, String> table =
        pipeline.apply("table", Table.read(AllJoins.read(SERVERS, "table")));
    steps
        .build(stream(pipeline, "left"), stream(pipeline, "right"), table)
        .apply(AllJoins.write(SERVERS, "out"));
    driver = MillraceTestDriver.start(pipeline);
  }

  private static PCollection<KV<String, String>> stream(Pipeline pipeline, String topic) {
    return pipeline.apply(
        topic, AllJoins.read(SERVERS, topic).withCreateTime(Duration.ZERO).withoutMetadata());
  }

  void pipe(String topic, String key, String value, long time) {
    driver
        .createInputTopic(topic, new StringSerializer(), new StringSerializer())
        .pipeInput(key, value, time);
  }

  void watermark(long time) {
    driver.advanceWatermark(Instant.ofEpochMilli(time));
  }

  /** Returns the lines since the last call. */
  List<String> output() {
    return driver
        .createOutputTopic("out", new StringDeserializer(), new StringDeserializer())
        .readValuesToList();
  }

  long count(String counter) {
    MetricsFilter filter =
        MetricsFilter.builder().addNameFilter(MetricNameFilter.named("millrace", counter)).build();
    long sum = 0;
    for (MetricResult<Long> found : driver.metrics().queryMetrics(filter).getCounters()) {
      sum += found.getAttempted();
    }
    return sum;
  }

  @Override
  public void close() {
    driver.close();
  }
}
