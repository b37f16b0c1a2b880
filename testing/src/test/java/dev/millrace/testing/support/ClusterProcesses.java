package dev.millrace.testing.support;

import dev.millrace.testing.Broker;
import dev.millrace.testing.internal.broker.ClusterLayout;
import dev.millrace.testing.internal.broker.Replicas;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Three brokers of one cluster, each in its own JVM, so that a test can kill or freeze one. */
public final class ClusterProcesses implements Broker {
  private final ClusterLayout layout = new ClusterLayout();
  private final List<BrokerProcess> brokers;

  public ClusterProcesses(Path directory) {
    this(directory, List::of);
  }

  /**
   * Starts the brokers together, since none is ready before two have elected a controller.
   *
   * @param settings more settings for each broker, as {@code name=value}
   */
  public ClusterProcesses(Path directory, Supplier<List<String>> jvmOptions, String... settings) {
    List<CompletableFuture<BrokerProcess>> starting =
        ClusterLayout.NODE_IDS.stream()
            .map(
                id ->
                    CompletableFuture.supplyAsync(
                        () -> start(directory, id, jvmOptions, settings),
                        task -> new Thread(task).start()))
            .toList();
    brokers = starting.stream().map(CompletableFuture::join).toList();
    Replicas.awaitInSync(bootstrapServers());
  }

  private BrokerProcess start(
      Path directory, int id, Supplier<List<String>> jvmOptions, String[] more) {
    String[] settings =
        Stream.concat(
                layout.settings(id).entrySet().stream()
                    .map(setting -> setting.getKey() + "=" + setting.getValue()),
                Stream.of(more))
            .toArray(String[]::new);
    try {
      return new BrokerProcess(
          Files.createDirectories(directory.resolve("node-" + id)), jvmOptions, settings);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public BrokerProcess broker(int id) {
    return brokers.get(ClusterLayout.NODE_IDS.indexOf(id));
  }

  /** Restarts each broker in good order, and the next once all replicas are in sync again. */
  public void restartInTurn() throws IOException {
    for (BrokerProcess broker : brokers) {
      broker.close();
      broker.restart();
      Replicas.awaitInSync(bootstrapServers());
    }
  }

  @Override
  public String bootstrapServers() {
    return layout.bootstrapServers();
  }

  @Override
  public void close() {
    brokers.forEach(BrokerProcess::kill);
  }
}
