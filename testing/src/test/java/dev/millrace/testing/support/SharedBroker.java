package dev.millrace.testing.support;

import dev.millrace.testing.Broker;
import dev.millrace.testing.EmbeddedBroker;

/** The one broker of a test JVM. Tests keep apart by {@link Topics#uniqueName}. */
public final class SharedBroker {
  private SharedBroker() {}

  /** Returns the broker, starting it on first use. Closing it does nothing: the JVM's exit does. */
  public static Broker get() {
    return Holder.BROKER;
  }

  public static String bootstrapServers() {
    return get().bootstrapServers();
  }

  private record Holder(String bootstrapServers) implements Broker {
    static final Broker BROKER = start();

    private static Broker start() {
      EmbeddedBroker broker = EmbeddedBroker.start();
      Runtime.getRuntime().addShutdownHook(new Thread(broker::close, "shared-broker-shutdown"));
      return new Holder(broker.bootstrapServers());
    }

    @Override
    public void close() {}
  }
}
