package dev.millrace.lifecycle;

import dev.millrace.MillraceOptions;
import dev.millrace.testing.support.ChildJvm;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** An instance in a JVM of its own, which ends with the test's JVM at the latest. */
public final class InstanceProcess implements AutoCloseable {
  private final ChildJvm process;

  /** What to run. */
  enum Job {
    RUNNING_SUM,
    WINDOWED_SUM,
    PLAIN_STREAMS_COUNT
  }

  InstanceProcess(App app, Job job, Path stateDir, String... options) throws IOException {
    this(InstanceProcess.class, List.of(), app, job, stateDir, options);
  }

  /** Runs another main class that takes the same arguments, with more options for its JVM. */
  public InstanceProcess(
      Class<?> main, List<String> jvm, App app, Enum<?> job, Path stateDir, String... options)
      throws IOException {
    Files.createDirectories(stateDir);
    List<String> arguments =
        new ArrayList<>(List.of(app.servers(), app.id(), app.input(), app.output()));
    arguments.addAll(List.of(job.name(), stateDir.toString()));
    arguments.addAll(List.of(options));
    List<String> jvmOptions = new ArrayList<>(ChildJvm.FRUGAL);
    jvmOptions.addAll(jvm);
    process =
        new ChildJvm(
            Files.createTempFile(stateDir, "instance", ".log"), jvmOptions, main, arguments);
  }

  /** Sends SIGTERM, and waits for the exit. */
  public void terminate() {
    process.terminate();
  }

  /** Ends it as {@code kill -9} does. */
  public void kill() {
    process.kill();
  }

  /** Stops all its threads while the action runs. */
  void frozen(Runnable action) throws IOException {
    process.freeze((int) App.PATIENCE.multipliedBy(2).toSeconds());
    action.run();
    process.thaw();
  }

  public String log() {
    return process.log();
  }

  @Override
  public void close() {
    kill();
    System.out.println(log());
  }

  public static void main(String[] args) throws IOException {
    App app = new App(args[0], args[1], args[2], args[3]);
    MillraceOptions options =
        app.options(Path.of(args[5]), Arrays.copyOfRange(args, 6, args.length));
    switch (Job.valueOf(args[4])) {
      case RUNNING_SUM -> app.runningSum(options).run();
      case WINDOWED_SUM -> app.windowedSum(options).run();
      case PLAIN_STREAMS_COUNT -> FailOverGapTest.startPlain(app, Path.of(args[5]));
    }
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(1);
  }
}
