package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceTopology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.beam.sdk.Pipeline;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.LogAndContinueProcessingExceptionHandler;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginTest {
  private static final List<String> KEYS = List.of("a", "b");

  @TempDir Path dir;
  private final App app = App.create(2);

  @Test
  void aPipelineRunsBesideHandWrittenNodesUnderTheUsersLifeCycle() throws IOException {
    String shouted = app.topics().create("shouted", 1);
    app.sendOnes(KEYS, 0, 1);
    List<KafkaStreams.State> states = new CopyOnWriteArrayList<>();

    try (MillraceTopology millrace = MillraceTopology.of(app.runningSum(app.options(dir)))) {
      Topology topology = millrace.topology();
      topology.addSource(
          "totals", new StringDeserializer(), new StringDeserializer(), app.output());
      topology.addProcessor("shout", Shout::new, "totals");
      topology.addSink("out", shouted, new StringSerializer(), new StringSerializer(), "shout");
      try (KafkaStreams streams =
          new KafkaStreams(topology, millrace.settings(), millrace.clients())) {
        streams.setStateListener((state, before) -> states.add(state));
        streams.start();

        assertThat(app.topics().consume(shouted, 4))
            .map(record -> record.key() + "=" + record.value())
            .containsExactlyInAnyOrder("A=1", "A=2", "B=1", "B=2");
        assertThat(millrace.isDone()).isFalse();
        millrace.drain();
        App.await("the pipeline to be done", millrace::isDone);

        assertThat(streams.state()).isEqualTo(KafkaStreams.State.RUNNING);
      }
      assertThat(millrace.metrics().allMetrics().getCounters())
          .anyMatch(counter -> counter.getCommitted() == 4);
    }
    assertThat(states).endsWith(KafkaStreams.State.NOT_RUNNING);
  }

  @Test
  void nothingRunsWithoutTheSettingsOrTheClientsThatTheGuaranteesNeed() {
    app.sendOnes(KEYS, 0);
    Pipeline pipeline = app.runningSum(app.options(dir));

    assertThat(
            failureOf(
                pipeline,
                millrace -> {
                  Properties settings = millrace.settings();
                  settings.put("processing.guarantee", "at_least_once");
                  return new KafkaStreams(millrace.topology(), settings, millrace.clients());
                }))
        .hasStackTraceContaining("processing.guarantee");
    assertThat(
            failureOf(
                pipeline,
                millrace -> {
                  Properties settings = millrace.settings();
                  settings.put(
                      "processing.exception.handler",
                      LogAndContinueProcessingExceptionHandler.class);
                  return new KafkaStreams(millrace.topology(), settings, millrace.clients());
                }))
        .hasStackTraceContaining("processing.exception.handler");
    assertThat(
            failureOf(
                pipeline,
                millrace -> {
                  Topology topology = millrace.topology();
                  String node =
                      topology
                          .describe()
                          .subtopologies()
                          .iterator()
                          .next()
                          .nodes()
                          .iterator()
                          .next()
                          .name();
                  topology.addProcessor("tap", Shout::new, node);
                  return new KafkaStreams(topology, millrace.settings(), millrace.clients());
                }))
        .hasStackTraceContaining("[tap]");
    assertThat(
            failureOf(
                pipeline, millrace -> new KafkaStreams(millrace.topology(), millrace.settings())))
        .hasStackTraceContaining("client supplier");
    for (String client : List.of("main", "restore")) {
      assertThat(
              failureOf(
                  pipeline,
                  millrace -> {
                    Properties settings = millrace.settings();
                    settings.put(client + ".consumer.isolation.level", "read_uncommitted");
                    return new KafkaStreams(millrace.topology(), settings, millrace.clients());
                  }))
          .hasStackTraceContaining("isolation.level must be read_committed");
    }
    assertThat(app.allOutput()).isEmpty();
  }

  @Test
  void theHandlerHearsOfAControlTopicThatIsDeleted() throws Exception {
    app.sendOnes(KEYS, 0);
    MillraceOptions options = app.options(dir);
    String control = options.getApplicationId() + "-millrace-control";
    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    try (MillraceTopology millrace = MillraceTopology.of(app.runningSum(options));
        KafkaStreams streams =
            new KafkaStreams(millrace.topology(), millrace.settings(), millrace.clients());
        Admin admin = app.topics().admin()) {
      start(streams, failure);
      app.topics().consume(app.output(), KEYS.size());

      admin.deleteTopics(List.of(control)).all().get();

      assertThat(failure.orTimeout(1, TimeUnit.MINUTES).join()).hasStackTraceContaining(control);
    }
  }

  private static void start(KafkaStreams streams, CompletableFuture<Throwable> failure) {
    streams.setUncaughtExceptionHandler(
        cause -> {
          failure.complete(cause);
          return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
    streams.start();
  }

  private Throwable failureOf(Pipeline pipeline, Function<MillraceTopology, KafkaStreams> build) {
    CompletableFuture<Throwable> failure = new CompletableFuture<>();
    try (MillraceTopology millrace = MillraceTopology.of(pipeline);
        KafkaStreams streams = build.apply(millrace)) {
      start(streams, failure);
      return failure.orTimeout(1, TimeUnit.MINUTES).join();
    } catch (IllegalStateException | KafkaException e) {
      return e;
    }
  }

  private static final class Shout implements Processor<String, String, String, String> {
    private ProcessorContext<String, String> context;

    @Override
    public void init(ProcessorContext<String, String> context) {
      this.context = context;
    }

    @Override
    public void process(Record<String, String> record) {
      context.forward(record.withKey(record.key().toUpperCase(Locale.ROOT)));
    }
  }
}
