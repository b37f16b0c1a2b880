package dev.millrace.testing.support;

import dev.millrace.testing.Broker;
import org.apache.kafka.common.utils.internals.AppInfoParser;
import org.testcontainers.kafka.KafkaContainer;

/** The official Kafka image, at the clients' version. It needs a Docker engine. */
final class ContainerBroker implements Broker {
  private final KafkaContainer container =
      new KafkaContainer("apache/kafka:" + AppInfoParser.getVersion());

  ContainerBroker() {
    container.start();
  }

  @Override
  public String bootstrapServers() {
    return container.getBootstrapServers();
  }

  @Override
  public void close() {
    container.stop();
  }
}
