package dev.millrace.testing.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A JVM on the tests' class path. Its main class should exit when its standard input ends. */
public final class ChildJvm implements AutoCloseable {
  /** A small heap, and the least work for the processor at the start. */
  public static final List<String> FRUGAL =
      List.of("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  private final Process process;
  private final Path log;
  private @Nullable Process freezer;

  /** Starts it, with all that it prints going to {@code log}. */
  public ChildJvm(Path log, List<String> jvmOptions, Class<?> main, List<String> arguments)
      throws IOException {
    List<String> command = command(jvmOptions, main);
    command.addAll(arguments);
    this.log = log;
    process =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  /** The words of the command line, to which arguments may be added. */
  public static List<String> command(List<String> jvmOptions, Class<?> main) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn");
    command.add("-Dorg.slf4j.simpleLogger.log.dev.millrace=info");
    command.add("-Dorg.slf4j.simpleLogger.showDateTime=true");
    command.add("-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");
    command.addAll(List.of("-cp", System.getProperty("java.class.path")));
    command.addAll(jvmOptions);
    command.add(main.getName());
    return command;
  }

  /** Writes a line to its standard input. */
  public void tell(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Sends SIGTERM, and waits for the exit. */
  public void terminate() {
    // Process.destroy would also close the pipe to its standard input.
    process.toHandle().destroy();
    process.onExit().orTimeout(2, TimeUnit.MINUTES).join();
  }

  /** Ends it as {@code kill -9} does. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** Stops all its threads for a while. A shell wakes it, even if the test has died by then. */
  public void freeze(int seconds) throws IOException {
    freezer = Signals.freeze(process, seconds);
  }

  /** Ends a {@link #freeze} early. */
  public void thaw() {
    Signals.thaw(requireNonNull(freezer));
  }

  public boolean isFrozen() {
    return freezer != null && freezer.isAlive();
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** The most memory that it has had resident so far, as Linux counts it. */
  public long peakBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc", Long.toString(process.pid()), "status")).stream()
        .filter(line -> line.startsWith("VmHWM:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }

  public Duration processorTime() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  public String log() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    if (freezer != null) {
      freezer.destroyForcibly();
    }
    kill();
  }
}
