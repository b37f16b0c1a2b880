package dev.millrace.internal.status;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/**
 * Gives each request a thread for a limited time. The JDK's server reads and writes with no
 * timeout, so clients that stall would otherwise take every thread. An interrupt closes the
 * connection.
 */
final class RequestThreads implements Executor, AutoCloseable {
  static final int MOST_AT_ONCE = 128;
  private static final long LONGEST_SECONDS = 15;

  private record Request(Future<?> job, long startedAt) {}

  private final ExecutorService threads;
  private final Deque<Request> requests = new ArrayDeque<>();

  RequestThreads(ThreadFactory factory) {
    threads = Executors.newCachedThreadPool(factory);
  }

  /** Runs a request. If there are too many, the oldest gives way, since it is likeliest stalled. */
  @Override
  public synchronized void execute(Runnable request) {
    requests.removeIf(earlier -> earlier.job().isDone());
    if (requests.size() >= MOST_AT_ONCE) {
      requests.remove().job().cancel(true);
    }
    requests.add(new Request(threads.submit(request), System.nanoTime()));
  }

  /** Ends the requests whose time is up. */
  synchronized void endOverdue() {
    long oldest = System.nanoTime() - TimeUnit.SECONDS.toNanos(LONGEST_SECONDS);
    while (!requests.isEmpty() && requests.element().startedAt() - oldest < 0) {
      requests.remove().job().cancel(true);
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
