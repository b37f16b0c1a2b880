package dev.millrace.internal.spring;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Holds what a {@code KafkaConnectionDetails} bean gives to Kafka Streams. Testcontainers and
 * Docker Compose declare such beans. Boot 3 and Boot 4 have that interface in different packages.
 */
record ServiceConnection(
    List<String> servers, @Nullable String securityProtocol, @Nullable SslBundle bundle) {

  /** Asks the context's bean, if it has one. */
  interface Source {
    Optional<ServiceConnection> find();
  }

  /**
   * Boot's own bean only repeats the properties, and adds a default address that would override
   * that of the pipeline's KafkaIO steps. Its class is not public.
   */
  private static <T> Optional<T> declared(ObjectProvider<T> beans) {
    return Optional.ofNullable(beans.getIfAvailable())
        .filter(
            bean -> !bean.getClass().getSimpleName().equals("PropertiesKafkaConnectionDetails"));
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.autoconfigure.kafka.KafkaConnectionDetails")
  static class Boot3 {
    @Bean
    Source millraceBoot3Connection(
        ObjectProvider<org.springframework.boot.autoconfigure.kafka.KafkaConnectionDetails> beans) {
      return () ->
          declared(beans)
              .map(details -> details.getStreams())
              .map(
                  to ->
                      new ServiceConnection(
                          to.getBootstrapServers(), to.getSecurityProtocol(), to.getSslBundle()));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails")
  static class Boot4 {
    @Bean
    Source millraceBoot4Connection(
        ObjectProvider<org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails> beans) {
      return () ->
          declared(beans)
              .map(details -> details.getStreams())
              .map(
                  to ->
                      new ServiceConnection(
                          to.getBootstrapServers(), to.getSecurityProtocol(), to.getSslBundle()));
    }
  }
}
