package dev.millrace.testing;

import dev.millrace.testing.internal.broker.BrokerNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.utils.Utils;

/**
 * A real one-node Kafka broker inside this JVM. It listens on free loopback ports, and keeps its
 * data in a temporary directory that {@link #close} removes.
 */
public final class EmbeddedBroker implements Broker {
  private final BrokerNode node;
  private final Path directory;
  private boolean closed;

  private EmbeddedBroker(BrokerNode node, Path directory) {
    this.node = node;
    this.directory = directory;
  }

  /** Starts a broker, and returns once it takes requests. */
  public static EmbeddedBroker start() {
    return start(Map.of());
  }

  /**
   * Starts a broker with the given broker settings, such as {@code auto.create.topics.enable}.
   *
   * <p>{@code listeners} adds to the broker's own plain listener. Port 0 picks a free port, so
   * {@code SASL_SSL://127.0.0.1:0} is then found by {@code bootstrapServers("SASL_SSL")}. {@code
   * PLAINTEXT://127.0.0.1:9092} gives the plain listener that port.
   *
   * @throws IllegalArgumentException if a listener is not on a loopback address
   */
  public static EmbeddedBroker start(Map<String, String> overrides) {
    // The data goes with the broker, so there is no leadership worth handing over.
    Map<String, String> settings = new HashMap<>(Map.of("controlled.shutdown.enable", "false"));
    settings.putAll(overrides);
    try {
      Path directory = Files.createTempDirectory("millrace-broker-");
      try {
        return new EmbeddedBroker(BrokerNode.start(directory, 0, settings), directory);
      } catch (RuntimeException e) {
        Utils.delete(directory.toFile());
        throw e;
      }
    } catch (IOException e) {
      throw new UncheckedIOException("The embedded broker needs a temporary directory", e);
    }
  }

  @Override
  public String bootstrapServers() {
    return bootstrapServers(BrokerNode.PLAIN_LISTENER);
  }

  /** Returns the address of a listener that was added through {@link #start(Map)}. */
  public String bootstrapServers(String listenerName) {
    return node.address(listenerName);
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    node.close();
    try {
      Utils.delete(directory.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException("Could not remove the broker's data in " + directory, e);
    }
  }
}
