package dev.millrace.internal.cli.shared;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Prints how long work stands, so that a command is never silent for long, and quick work prints
 * nothing. Its lines are whole, which suits a log as well as a terminal. The class is thread-safe.
 */
public final class Progress implements AutoCloseable {
  private static final Duration INTERVAL = Duration.ofSeconds(2);
  private static final Duration REPEAT = Duration.ofSeconds(10);

  private final PrintWriter err;
  private final long start = System.nanoTime();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private @Nullable String latest;
  private @Nullable String shown;
  private long shownAt;

  @SuppressWarnings("FutureReturnValueIgnored") // Closing the timer ends the task.
  Progress(PrintWriter err) {
    this.err = err;
    timer.scheduleWithFixedDelay(
        this::print, INTERVAL.toMillis(), INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
  }

  /** Says how the work stands. It may be called as often as is handy. */
  public synchronized void update(String line) {
    latest = line;
  }

  private synchronized void print() {
    long now = System.nanoTime();
    if (latest != null && (!latest.equals(shown) || now - shownAt >= REPEAT.toNanos())) {
      err.printf(
          "[%d s] %s%n", Duration.ofNanos(now - start).toSeconds(), Output.printable(latest));
      shown = latest;
      shownAt = now;
    }
  }

  @Override
  public synchronized void close() {
    latest = null;
    timer.shutdownNow();
  }
}
