package dev.millrace.examples.support;

import dev.millrace.testing.Broker;
import dev.millrace.testing.EmbeddedBroker;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.kafka.common.utils.Utils;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Where an example runs: a broker, a fresh application id and a state directory. Closing it, or
 * Ctrl-C, stops the pipeline and removes all that the run created.
 */
public final class Workspace implements AutoCloseable {
  private static final Duration PROGRESS_INTERVAL = Duration.standardSeconds(5);

  private final Cleanup cleanup;
  private final PrintWriter progress;
  private final Cluster cluster;
  private final List<String> runnerArguments;
  private final List<PipelineResult> started = new ArrayList<>();

  private Workspace(
      String example,
      @Nullable String sharedId,
      RunnerFlags flags,
      PrintWriter progress,
      Cleanup cleanup) {
    this.cleanup = cleanup;
    this.progress = progress;
    String runId =
        sharedId != null
            ? sharedId
            : "millrace-" + example + "-" + UUID.randomUUID().toString().substring(0, 8);
    if (flags.bootstrapServers == null) {
      progress.println("Starting a Kafka broker ...");
      Broker broker = cleanup.<Broker>make(EmbeddedBroker::start, Broker::close);
      cluster = new Cluster(broker.bootstrapServers(), runId);
    } else {
      progress.println("Connecting to " + flags.bootstrapServers + " as " + runId + " ...");
      Cluster users = new Cluster(flags.bootstrapServers, runId);
      users.checkReachable();
      cluster = sharedId != null ? users : cleanup.make(() -> users, Cluster::deleteAll);
    }
    Path stateDir = cleanup.make(Workspace::temporaryDirectory, dir -> Utils.delete(dir.toFile()));
    runnerArguments = new ArrayList<>(flags.tuningArguments());
    runnerArguments.add("--runner=MillraceRunner");
    runnerArguments.add("--bootstrapServers=" + cluster.bootstrapServers());
    runnerArguments.add("--applicationId=" + runId);
    runnerArguments.add("--stateDir=" + stateDir);
  }

  /**
   * Connects to the user's broker, or starts one.
   *
   * @param sharedId an application that other instances may run too, and whose topics are kept
   */
  public static Workspace open(
      String example, @Nullable String sharedId, RunnerFlags flags, PrintWriter progress) {
    Cleanup cleanup = new Cleanup(progress);
    try {
      return new Workspace(example, sharedId, flags, progress, cleanup);
    } catch (RuntimeException e) {
      cleanup.close();
      throw e;
    }
  }

  public Cluster cluster() {
    return cluster;
  }

  /** Returns an empty pipeline for this workspace, given further options of the runner. */
  public Pipeline newPipeline(String... options) {
    String[] arguments =
        Stream.concat(runnerArguments.stream(), Stream.of(options)).toArray(String[]::new);
    return Pipeline.create(PipelineOptionsFactory.fromArgs(arguments).create());
  }

  /** Returns a client that follows {@code output}, and that is closed with the workspace. */
  public TextClient client(String output) {
    return cleanup.make(
        () -> new TextClient(cluster.bootstrapServers(), output), TextClient::close);
  }

  /** Makes a thing that is closed with the workspace, before those that were made earlier. */
  public <T extends AutoCloseable> T own(Supplier<T> maker) {
    return cleanup.make(maker, AutoCloseable::close);
  }

  /** Starts a pipeline that runs until the workspace is closed. */
  public void start(Pipeline pipeline) {
    started.add(cleanup.make(pipeline::run, Workspace::stop));
  }

  /** Throws if a started pipeline has ended, with its own failure if it has one. */
  public void checkRunning() {
    for (PipelineResult result : started) {
      if (result.getState().isTerminal()) {
        throw new IllegalStateException("The pipeline ended as " + result.waitUntilFinish());
      }
    }
  }

  /** Runs the pipeline to its end. */
  public void run(Pipeline pipeline) {
    progress.println("Running the pipeline ...");
    long start = System.nanoTime();
    PipelineResult result = cleanup.make(pipeline::run, Workspace::stop);
    PipelineResult.State state = result.waitUntilFinish(PROGRESS_INTERVAL);
    while (state == null || !state.isTerminal()) {
      progress.printf("  %d s%n", TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
      state = result.waitUntilFinish(PROGRESS_INTERVAL);
    }
    if (state != PipelineResult.State.DONE) {
      throw new IllegalStateException("The pipeline ended as " + state);
    }
  }

  private static void stop(PipelineResult result) throws IOException {
    if (!result.getState().isTerminal()) {
      result.cancel();
    }
  }

  private static Path temporaryDirectory() {
    try {
      return Files.createTempDirectory("millrace-state-");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    cleanup.close();
  }
}
