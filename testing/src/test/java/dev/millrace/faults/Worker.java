package dev.millrace.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.MillraceResult;
import dev.millrace.testing.support.ChildJvm;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.beam.sdk.Pipeline;
import org.jspecify.annotations.Nullable;

/**
 * A JVM that runs one instance after another, since starting a JVM is most of what a fault costs.
 * Each line of its input is an order, and it writes how that instance ended to a file.
 */
final class Worker implements AutoCloseable {
  static final String DONE = "DONE";

  static final String CANCELLED = "CANCELLED";

  /** Starts the outcome of an instance that never ran. */
  static final String REFUSED = "REFUSED ";

  private static final String CANCEL = "cancel";

  private final ChildJvm jvm;
  private boolean leaving;
  private @Nullable Path outcome;

  Worker(Path directory, List<String> jvmOptions) throws IOException {
    Path log = Files.createTempFile(directory, "worker", ".log");
    jvm = new ChildJvm(log, jvmOptions, Worker.class, List.of());
  }

  ChildJvm jvm() {
    return jvm;
  }

  /** Starts an instance of the {@link Ledger}, or of the {@link Load} of this name. */
  void start(Site site, String job, Sabotage sabotage, String instance, List<String> options)
      throws IOException {
    outcome = outcomeFile(site, instance);
    Files.deleteIfExists(outcome);
    leaving = false;
    List<String> words = new ArrayList<>(site.words());
    words.addAll(List.of(job, sabotage.name(), instance));
    words.addAll(options);
    jvm.tell(String.join("\t", words));
  }

  /** Cancels the instance, as soon as it has started. */
  void cancel() throws IOException {
    leaving = true;
    jvm.tell(CANCEL);
  }

  boolean isLeaving() {
    return leaving;
  }

  /**
   * {@link #DONE}, {@link #CANCELLED}, or the failure and its causes, once the instance has ended.
   */
  Optional<String> outcome() throws IOException {
    if (!jvm.isAlive()) {
      throw new AssertionError("A worker has died:\n" + jvm.log());
    }
    return outcome != null && Files.exists(outcome)
        ? Optional.of(Files.readString(outcome))
        : Optional.empty();
  }

  private static Path outcomeFile(Site site, String instance) {
    return site.file(instance + ".outcome");
  }

  @Override
  public void close() {
    jvm.close();
  }

  public static void main(String[] args) throws IOException {
    BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    CompletableFuture<MillraceResult> running = new CompletableFuture<>();
    for (String line; (line = orders.readLine()) != null; ) {
      if (line.equals(CANCEL)) {
        running.thenAcceptAsync(MillraceResult::cancel).isDone();
      } else {
        List<String> words = new ArrayList<>(List.of(line.split("\t")));
        CompletableFuture<MillraceResult> started = new CompletableFuture<>();
        running = started;
        new Thread(() -> obey(Site.take(words), words, started)).start();
      }
    }
    Runtime.getRuntime().halt(1);
  }

  private static void obey(
      Site site, List<String> words, CompletableFuture<MillraceResult> started) {
    String instance = words.get(2);
    StringBuilder outcome = new StringBuilder(REFUSED);
    try {
      Pipeline pipeline = site.pipeline(instance, words.subList(3, words.size()));
      if (words.get(0).equals(Ledger.class.getSimpleName())) {
        Ledger.build(pipeline, site);
      } else {
        Load.valueOf(words.get(0)).build(pipeline, site);
      }
      Sabotage sabotage = Sabotage.valueOf(words.get(1));
      if (sabotage == Sabotage.NONE) {
        MillraceResult result = (MillraceResult) pipeline.run();
        started.complete(result);
        outcome.setLength(0);
        outcome.append(result.waitUntilFinish());
      } else {
        outcome.setLength(0);
        sabotage.run(pipeline);
        outcome.append(DONE);
      }
    } catch (Throwable failure) {
      failure.printStackTrace();
      for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
        outcome.append(cause).append('\n');
      }
    }
    try {
      Path whole = Files.writeString(site.file(instance + ".tmp"), outcome);
      Files.move(whole, outcomeFile(site, instance), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
