package dev.millrace.examples.flights;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.avro.AvroDeserializer;
import dev.millrace.avro.AvroSerializer;
import dev.millrace.examples.support.Cluster;
import dev.millrace.testing.Broker;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.MillraceTestDriver;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.metrics.MetricResult;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class FlightsPipelineTest {
  private static final AvroDeserializer<StateDay> ROWS =
      AvroDeserializer.of(AvroCoder.specific(StateDay.class));

  @Test
  void givesTheExpectedReportOnTheTestDriver() throws IOException {
    assertThat(onTheDriver(Samples.feeds(), Samples.states())).isEqualTo(Samples.expectedReport());
  }

  @Test
  void countsAnUnknownOriginAndADayBefore1970() {
    List<Flight> feed =
        List.of(
            Samples.flight("1969-12-30T23:59:00Z", "XXX", 10),
            Samples.flight("1969-12-31T00:00:00Z", "XXX", 7),
            Samples.flight("1969-12-30T00:00:00Z", "XXX", -2));

    assertThat(onTheDriver(List.of(feed, List.of()), Map.of()).lines().skip(1))
        .containsExactly("1969-12-30,unknown,2,8,1", "1969-12-31,unknown,1,7,0");
  }

  @Test
  @Timeout(300)
  void givesTheExpectedReportOnABrokerWithTwoInstances(@TempDir Path state) throws Exception {
    try (Broker broker = EmbeddedBroker.start(Map.of("group.initial.rebalance.delay.ms", "4000"))) {
      Cluster cluster = new Cluster(broker.bootstrapServers(), "flights");
      List<String> topics = new ArrayList<>();
      for (List<Flight> feed : Samples.feeds()) {
        String topic = cluster.createTopic("feed-" + topics.size(), 2 + topics.size());
        cluster.write(topic, feed, Flight::getOrigin, new AvroSerializer<>());
        topics.add(topic);
      }
      String report = cluster.createTopic("report", 2);

      // They start together, and the broker waits for both before it assigns any task.
      List<PipelineResult> instances =
          Stream.of("a", "b")
              .map(name -> instance(broker, state.resolve(name), topics, report))
              .map(
                  pipeline ->
                      CompletableFuture.supplyAsync(
                          pipeline::run, task -> new Thread(task).start()))
              .toList()
              .stream()
              .map(CompletableFuture::join)
              .toList();

      for (PipelineResult instance : instances) {
        assertThat(instance.waitUntilFinish()).isEqualTo(PipelineResult.State.DONE);
      }
      assertThat(new Report(cluster.read(report, ROWS)).csv()).isEqualTo(Samples.expectedReport());
      assertThat(instances.stream().map(FlightsPipelineTest::compared))
          .allMatch(flights -> flights > 0);
    }
  }

  private static Pipeline instance(Broker broker, Path state, List<String> topics, String report) {
    Pipeline pipeline =
        Pipeline.create(
            PipelineOptionsFactory.fromArgs(
                    "--runner=MillraceRunner",
                    "--applicationId=flights",
                    "--stopAtEnd",
                    "--streamThreads=1",
                    "--stateDir=" + state)
                .create());
    FlightsPipeline.build(pipeline, broker.bootstrapServers(), topics, Samples.states(), report);
    return pipeline;
  }

  private static long compared(PipelineResult instance) {
    long flights = 0;
    for (MetricResult<Long> counter : instance.metrics().allMetrics().getCounters()) {
      if (counter.getName().getName().equals("compared")) {
        flights += counter.getAttempted();
      }
    }
    return flights;
  }

  private static String onTheDriver(List<List<Flight>> feeds, Map<String, String> states) {
    List<String> topics = List.of("east", "west");
    Pipeline pipeline =
        Pipeline.create(PipelineOptionsFactory.fromArgs("--runner=TestMillraceRunner").create());
    FlightsPipeline.build(pipeline, "unused:9092", topics, states, "report");
    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline)) {
      for (int i = 0; i < topics.size(); i++) {
        driver
            .createInputTopic(topics.get(i), new StringSerializer(), new AvroSerializer<Flight>())
            .pipeValueList(feeds.get(i));
      }
      driver.finish();
      return new Report(
              driver.createOutputTopic("report", new StringDeserializer(), ROWS).readValuesToList())
          .csv();
    }
  }
}
