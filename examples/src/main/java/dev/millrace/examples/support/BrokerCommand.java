package dev.millrace.examples.support;

import dev.millrace.testing.Broker;
import dev.millrace.testing.EmbeddedBroker;
import java.net.BindException;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs the embedded broker alone, for trying an application with no Kafka installed. */
@Command(
    name = "broker",
    description =
        "Only a Kafka broker on this machine, for your own pipeline. Ctrl-C stops it and discards"
            + " its data.")
public final class BrokerCommand implements Runnable {
  private static final int PARTITIONS = 4;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "By default 9092. 0 is any free port.")
  int port = 9092;

  @Option(
      names = "--topic",
      paramLabel = "NAME",
      description = "A topic to create, of 4 partitions.")
  Set<String> topics = new LinkedHashSet<>();

  @Spec CommandSpec spec = CommandSpec.create();

  @Override
  public void run() {
    try (Cleanup cleanup = new Cleanup(spec.commandLine().getErr())) {
      Broker broker = cleanup.make(this::start, Broker::close);
      topics.forEach(topic -> broker.createTopic(topic, PARTITIONS));
      spec.commandLine()
          .getOut()
          .printf("Kafka is at %s. Stop it with Ctrl-C.%n", broker.bootstrapServers());
      while (!Thread.interrupted()) {
        LockSupport.park();
      }
    }
  }

  private Broker start() {
    if (port < 0 || port > 65_535) {
      throw new UserError("--port must be from 0 to 65535, and not " + port + ".");
    }
    try {
      return EmbeddedBroker.start(Map.of("listeners", "PLAINTEXT://127.0.0.1:" + port));
    } catch (RuntimeException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof BindException) {
          throw new UserError("Port " + port + " is not free. Choose another with --port.", e);
        }
      }
      throw e;
    }
  }
}
