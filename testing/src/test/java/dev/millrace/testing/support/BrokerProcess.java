package dev.millrace.testing.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.testing.Broker;
import dev.millrace.testing.internal.broker.BrokerMain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A broker in its own JVM, which a test can kill and start again with the same port and data. */
public final class BrokerProcess implements Broker {
  private static final String READY = "READY ";

  private final Path directory;
  private final List<String> settings;
  private final Supplier<List<String>> jvmOptions;
  private String address = "127.0.0.1:0";
  private Process process;
  private @Nullable Process freezer;

  /**
   * Starts a broker that keeps its data and its log under {@code directory}.
   *
   * @param settings each as {@code name=value}
   */
  public BrokerProcess(Path directory, String... settings) throws IOException {
    this(directory, List::of, settings);
  }

  /** Does the same, and asks at each start for more options of its JVM. */
  public BrokerProcess(Path directory, Supplier<List<String>> jvmOptions, String... settings)
      throws IOException {
    this.jvmOptions = jvmOptions;
    this.directory = directory;
    this.settings = List.of(settings);
    restart();
  }

  /** Starts the broker again after {@link #kill} or {@link #close}, and waits until it is ready. */
  public void restart() throws IOException {
    Path log = directory.resolve("broker.log");
    List<String> options = new ArrayList<>(ChildJvm.FRUGAL);
    options.addAll(jvmOptions.get());
    List<String> command = ChildJvm.command(options, BrokerMain.class);
    command.add(address.substring(address.indexOf(':') + 1));
    command.add(directory.resolve("data").toString());
    command.addAll(settings);
    process =
        new ProcessBuilder(command)
            .redirectError(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .start();
    Optional<String> ready =
        process.inputReader(UTF_8).lines().filter(line -> line.startsWith(READY)).findFirst();
    if (ready.isEmpty()) {
      throw new AssertionError("The broker did not start:\n" + Files.readString(log));
    }
    address = ready.get().substring(READY.length());
  }

  /** Stops all its threads for a while. The future completes when they go on. */
  public CompletableFuture<?> freeze(int seconds) throws IOException {
    freezer = Signals.freeze(process, seconds);
    return freezer.onExit();
  }

  /** Ends a {@link #freeze} early. */
  public void thaw() {
    Signals.thaw(requireNonNull(freezer));
  }

  /** Ends the process as {@code kill -9} does. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  /**
   * Kills it just after it has decided a commit, so most often before it has written the markers.
   * If nothing commits for a few seconds, it is killed all the same.
   *
   * @return whether a commit had been decided
   */
  public boolean killDuringCommit() throws IOException {
    return killDuringCommit(() -> {});
  }

  /** Does the same for a commit that the action begins. */
  public boolean killDuringCommit(Runnable action) throws IOException {
    try (TransactionLogTail log = new TransactionLogTail(directory.resolve("data"))) {
      action.run();
      boolean decided = log.awaitDecidedCommit(Duration.ofSeconds(3));
      kill();
      return decided;
    }
  }

  @Override
  public String bootstrapServers() {
    return address;
  }

  @Override
  public void close() {
    try {
      process.getOutputStream().close();
      process.onExit().orTimeout(1, TimeUnit.MINUTES).join();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      kill();
    }
  }
}
