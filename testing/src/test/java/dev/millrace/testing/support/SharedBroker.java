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
      Broker broker = chosen();
      Runtime.getRuntime().addShutdownHook(new Thread(broker::close, "shared-broker-shutdown"));
      return new Holder(broker.bootstrapServers());
    }

    /** The {@code docker} profile names a class that only it compiles. */
    private static Broker chosen() {
      String name = System.getProperty("test.broker", "");
      if (name.isEmpty()) {
        return EmbeddedBroker.start();
      }
      try {
        return Class.forName(name).asSubclass(Broker.class).getDeclaredConstructor().newInstance();
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException("Could not start the broker " + name, e);
      }
    }

    @Override
    public void close() {}
  }
}
