package dev.millrace.internal.host;

import dev.millrace.internal.runtime.LongCall;
import dev.millrace.internal.task.Workers;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** An instance's workers. It starts no thread until a step needs one. */
@SuppressWarnings("FutureReturnValueIgnored") // What is scheduled here runs until the close.
final class WorkerThreads implements Workers, AutoCloseable {

  /** Calls that were interrupted get this long to tear their DoFns down. */
  private static final long CLOSE_SECONDS = 2;

  private record RunningCall(String step, Thread thread, long startNanos) {}

  private final ExecutorService threads;
  private final ScheduledExecutorService timer;
  private final Set<RunningCall> calls = ConcurrentHashMap.newKeySet();
  private volatile boolean backsOff = true;

  WorkerThreads(String applicationId) {
    ThreadFactory factory = DaemonThreads.named(applicationId + "-millrace-worker");
    threads = Executors.newCachedThreadPool(factory);
    timer = Executors.newSingleThreadScheduledExecutor(factory);
  }

  /** Makes each back-off end at once, for a host on which time stands still. */
  void skipBackOffs() {
    backsOff = false;
  }

  @Override
  public Future<?> start(String step, BooleanSupplier call) {
    return threads.submit(() -> repeat(step, call));
  }

  private void repeat(String step, BooleanSupplier call) {
    for (boolean more = true; more; ) {
      RunningCall running = new RunningCall(step, Thread.currentThread(), System.nanoTime());
      calls.add(running);
      try {
        more = call.getAsBoolean();
      } finally {
        calls.remove(running);
      }
      // An interrupt that user code has left behind must not fail the next element.
      Thread.interrupted();
    }
  }

  @Override
  public void afterBackOff(long millis, Runnable action) {
    timer.schedule(action, backsOff ? millis : 0, TimeUnit.MILLISECONDS);
  }

  /** Returns the calls that are running. */
  List<LongCall> calls() {
    long now = System.nanoTime();
    return calls.stream()
        .map(
            call ->
                new LongCall(
                    call.step, Duration.ofNanos(now - call.startNanos), call.thread::getStackTrace))
        .toList();
  }

  @Override
  public void close() {
    timer.shutdownNow();
    threads.shutdownNow();
    try {
      threads.awaitTermination(CLOSE_SECONDS, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
