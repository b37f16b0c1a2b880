package dev.millrace.internal.spring;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.KafkaVersions;
import io.micrometer.core.instrument.MeterRegistry;
import org.apache.beam.sdk.Pipeline;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.ExitCodeGenerator;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.availability.ApplicationAvailabilityAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.io.ResourceLoader;

/**
 * Gives the application its options, and runs the {@link Pipeline} bean that it builds with them.
 */
@AutoConfiguration(before = ApplicationAvailabilityAutoConfiguration.class)
@Import({ServiceConnection.Boot3.class, ServiceConnection.Boot4.class})
public class MillraceAutoConfiguration {
  /** This runs before any bean is made, so no other user of Kafka has met a wrong version yet. */
  @Bean
  static BeanFactoryPostProcessor millraceKafkaVersions() {
    return beans -> KafkaVersions.require();
  }

  @Bean
  @ConditionalOnMissingBean
  MillraceOptions millraceOptions(
      ConfigurableEnvironment environment,
      ResourceLoader resources,
      ObjectProvider<SslBundles> bundles,
      ObjectProvider<ServiceConnection.Source> connections) {
    MillraceOptions options = OptionProperties.read(environment);
    ServiceConnection connection =
        connections.stream().flatMap(source -> source.find().stream()).findFirst().orElse(null);
    new KafkaProperties(environment, resources).addTo(options, bundles, connection);
    return options;
  }

  @Bean
  @ConditionalOnBean(Pipeline.class)
  ManagedInstance millraceLifecycle(
      Pipeline pipeline,
      ConfigurableEnvironment environment,
      ObjectProvider<MeterRegistry> meters) {
    Binder binder = Binder.get(environment);
    boolean autoStartup =
        binder
            .bind(OptionProperties.AUTO_STARTUP, Boolean.class)
            .orElseGet(() -> binder.bind(KafkaProperties.AUTO_STARTUP, Boolean.class).orElse(true));
    return new ManagedInstance(pipeline, autoStartup, meters);
  }

  @Bean
  @ConditionalOnBean(Pipeline.class)
  ExitCodeGenerator millraceExitCode(ManagedInstance instance) {
    return () -> instance.isHealthy() ? 0 : 1;
  }

  @Bean
  @ConditionalOnBean(Pipeline.class)
  @ConditionalOnMissingBean(ApplicationAvailability.class)
  PipelineAvailability applicationAvailability(
      ObjectProvider<ManagedInstance> instance, ConfigurableEnvironment environment) {
    return new PipelineAvailability(
        instance,
        Binder.get(environment)
            .bind(OptionProperties.AFFECTS_READINESS, Boolean.class)
            .orElse(true));
  }

  /** Boot 3 and Boot 4 have the same interface in different packages. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnBean(Pipeline.class)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  @ConditionalOnProperty(name = "management.health.millrace.enabled", matchIfMissing = true)
  static class Boot3Health {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator millraceHealthIndicator(
        ManagedInstance instance) {
      return () ->
          org.springframework.boot.actuate.health.Health.status(instance.healthStatus())
              .withDetails(instance.healthDetails())
              .build();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnBean(Pipeline.class)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  @ConditionalOnProperty(name = "management.health.millrace.enabled", matchIfMissing = true)
  static class Boot4Health {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator millraceHealthContributor(
        ManagedInstance instance) {
      return () ->
          org.springframework.boot.health.contributor.Health.status(instance.healthStatus())
              .withDetails(instance.healthDetails())
              .build();
    }
  }
}
