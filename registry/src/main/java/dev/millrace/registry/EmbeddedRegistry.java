package dev.millrace.registry;

import com.sun.net.httpserver.HttpServer;
import dev.millrace.internal.registry.InMemoryRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.avro.Schema;

/**
 * A schema registry for tests, in memory and on a free port of loopback. It serves the calls that
 * Avro serializers and deserializers make, and checks that a new version is backward compatible.
 */
public final class EmbeddedRegistry implements AutoCloseable {
  private final InMemoryRegistry schemas = new InMemoryRegistry();
  private final HttpServer server;

  private EmbeddedRegistry() throws IOException {
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    server.createContext("/", schemas::handle);
    server.start();
  }

  /** Starts an empty registry. */
  public static EmbeddedRegistry start() {
    try {
      return new EmbeddedRegistry();
    } catch (IOException e) {
      throw new UncheckedIOException("The registry cannot listen on loopback.", e);
    }
  }

  /** Returns the value for {@code schema.registry.url}. */
  public String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /**
   * Adds a version to a subject, unless it has that schema, and returns the schema's id.
   *
   * @throws IllegalArgumentException if it cannot read what the subject's latest version wrote
   */
  public int register(String subject, Schema schema) {
    return schemas.register(subject, schema);
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
