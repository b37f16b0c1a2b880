package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.MillraceTopology;
import dev.millrace.internal.cluster.Cluster;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.metrics.MetricNameFilter;
import org.apache.beam.sdk.metrics.MetricResult;
import org.apache.beam.sdk.metrics.MetricsFilter;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GrowthTest {
  private static final List<String> KEYS = List.of("a", "b", "c", "d", "e", "f");

  @TempDir Path dir;
  private final App app = App.create(2);

  @Test
  void aRunningSumGoesOnExactlyWhileItsInputGrowsFromTwoToFivePartitions() {
    app.sendOnes(KEYS, 0, 1);
    MillraceResult one = App.run(app.runningSum(app.options(dir.resolve("one"))));
    // This one's consumer hears of new partitions before Millrace has looked for them.
    MillraceResult two =
        App.run(
            app.runningSum(
                app.options(
                    dir.resolve("two"),
                    "--kafkaSettings={\"consumer.metadata.max.age.ms\":\"100\"}")));
    try {
      app.awaitOutput(2 * KEYS.size());

      growTo(5);
      app.sendOnes(KEYS, 0, 1, 2, 3, 4);

      assertThat(app.awaitOutput(7 * KEYS.size()))
          .containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 7));
      assertThat(List.of(one.getState(), two.getState()))
          .containsOnly(PipelineResult.State.RUNNING);
    } finally {
      one.cancel();
      two.cancel();
    }
    assertThat(added(one) + added(two))
        .as("counted across the restart")
        .isEqualTo(7L * KEYS.size());

    growTo(6);
    app.sendOnes(KEYS, 0, 5);
    App.finish(App.run(app.runningSum(app.options(dir.resolve("one"), "--stopAtEnd"))));

    assertThat(app.allOutput()).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 9));
  }

  /** With its changelog grown by another instance, Kafka Streams would run the unknown tasks. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTopologyUnderTheUsersLifeCycleStopsAndSaysWhy(boolean anotherInstanceWasFirst) {
    Pipeline pipeline = app.runningSum(app.options(dir));
    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    try (MillraceTopology stale = MillraceTopology.of(pipeline);
        KafkaStreams streams =
            new KafkaStreams(stale.topology(), stale.settings(), stale.clients())) {
      growTo(3);
      if (anotherInstanceWasFirst) {
        MillraceTopology.of(app.runningSum(app.options(dir.resolve("other")))).close();
      }
      streams.setUncaughtExceptionHandler(
          cause -> {
            failure.complete(cause);
            return StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
          });
      streams.start();

      assertThat(failure.orTimeout(1, TimeUnit.MINUTES).join())
          .hasStackTraceContaining("'" + app.input() + "' has gained partitions");
    }
  }

  private static long added(MillraceResult result) {
    MetricsFilter filter =
        MetricsFilter.builder().addNameFilter(MetricNameFilter.named("test", "added")).build();
    long sum = 0;
    for (MetricResult<Long> counter : result.metrics().queryMetrics(filter).getCounters()) {
      sum += counter.getCommitted();
    }
    return sum;
  }

  private void growTo(int partitions) {
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      cluster.ensure(List.of(new NewTopic(app.input(), partitions, (short) 1)));
    }
  }
}
