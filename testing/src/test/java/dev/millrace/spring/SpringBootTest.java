package dev.millrace.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.lifecycle.App;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.transforms.MapValues;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.LivenessState;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.support.GenericApplicationContext;

/** Runs the starter on the oldest Boot that it supports. The service example runs the newest. */
class SpringBootTest {
  @TempDir Path stateDir;

  /** This bean is not serializable, as most are not. */
  static final class Greeter {
    String greet(String name) {
      if (name.equals("poison")) {
        throw new IllegalArgumentException("No greeting for poison");
      }
      return "hello " + name;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @EnableAutoConfiguration
  static class Service {
    @Bean
    Greeter greeter() {
      return new Greeter();
    }

    @Bean
    MeterRegistry meters() {
      return new SimpleMeterRegistry();
    }

    @Bean
    Pipeline greetings(MillraceOptions options, App app, ObjectProvider<Greeter> greeter) {
      Pipeline pipeline = Pipeline.create(options);
      app.write(
          app.read(pipeline)
              .apply(
                  "Greet",
                  MapValues.into(TypeDescriptors.strings())
                      .via(name -> greeter.getObject().greet(name)))
              .setCoder(KvCoder.of(StringUtf8Coder.of(), StringUtf8Coder.of())));
      return pipeline;
    }
  }

  @Test
  void thePipelineLivesWithTheContextAndReportsItsHealth() {
    App app = App.create(2);
    try (ConfigurableApplicationContext context = start(app)) {
      PipelineLifecycle lifecycle = context.getBean(PipelineLifecycle.class);
      ApplicationAvailability availability = context.getBean(ApplicationAvailability.class);
      HealthIndicator health = context.getBean(HealthIndicator.class);
      send(app, "ann");
      assertThat(app.awaitOutput(1)).containsExactly("k=hello ann");
      App.await(
          "readiness", () -> availability.getReadinessState() == ReadinessState.ACCEPTING_TRAFFIC);
      assertThat(health.health().getStatus().getCode()).isEqualTo("UP");
      App.await(
          "meters",
          () ->
              context.getBean(MeterRegistry.class).find("millrace.instance.ready").gauge() != null);

      MillraceResult first = lifecycle.result().orElseThrow();
      context.stop();
      assertThat(first.getState()).isEqualTo(PipelineResult.State.CANCELLED);
      send(app, "bob");
      context.start();
      assertThat(app.awaitOutput(2)).containsExactly("k=hello ann", "k=hello bob");

      send(app, "poison");
      App.await("the failure", () -> lifecycle.result().orElseThrow().getState().isTerminal());
      assertThat(availability.getLivenessState()).isEqualTo(LivenessState.BROKEN);
      assertThat(availability.getReadinessState()).isEqualTo(ReadinessState.REFUSING_TRAFFIC);
      assertThat(health.health().getStatus().getCode()).isEqualTo("DOWN");
      assertThat(health.health().getDetails().get("problems").toString())
          .contains("No greeting for poison");
      assertThat(SpringApplication.exit(context)).isEqualTo(1);
    }
  }

  private static void send(App app, String name) {
    app.topics().produce(List.of(new ProducerRecord<>(app.input(), "k", name)));
  }

  private ConfigurableApplicationContext start(App app) {
    return new SpringApplicationBuilder(Service.class)
        .web(WebApplicationType.NONE)
        .registerShutdownHook(false)
        .initializers(
            (GenericApplicationContext context) -> context.registerBean(App.class, () -> app))
        .run(
            "--spring.application.name=" + app.id(),
            "--spring.kafka.bootstrap-servers=" + app.servers(),
            "--spring.kafka.streams.state-dir=" + stateDir,
            "--millrace.stream-threads=1");
  }
}
