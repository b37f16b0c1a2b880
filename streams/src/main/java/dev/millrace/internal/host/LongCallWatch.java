package dev.millrace.internal.host;

import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.runtime.LongCall;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks for calls of user code that take long, on a thread of its own, and logs them. */
final class LongCallWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LongCallWatch.class);

  /** The log is written at this interval, about the calls that have run for at least as long. */
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(30);

  private final InstanceContext instance;
  private final WorkerThreads workers;
  private final ScheduledThreadPoolExecutor checkpoints;
  private final ScheduledExecutorService thread;

  /** The pool of {@code checkpoints} grows, since a checkpoint waits while its reader blocks. */
  LongCallWatch(
      InstanceContext instance, WorkerThreads workers, ScheduledThreadPoolExecutor checkpoints) {
    this.instance = instance;
    this.workers = workers;
    this.checkpoints = checkpoints;
    thread =
        Executors.newSingleThreadScheduledExecutor(
            DaemonThreads.named(instance.layout().applicationId() + "-millrace-calls"));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Both run until the close.
  void start() {
    int least = checkpoints.getCorePoolSize();
    long sample = LongCall.SAMPLE_INTERVAL.toMillis();
    thread.scheduleWithFixedDelay(
        () -> {
          instance.sampleCalls();
          checkpoints.setCorePoolSize(least + instance.busyTasks());
        },
        sample,
        sample,
        TimeUnit.MILLISECONDS);
    long log = LOG_INTERVAL.toMillis();
    thread.scheduleWithFixedDelay(() -> log(calls()), log, log, TimeUnit.MILLISECONDS);
  }

  List<LongCall> calls() {
    return Stream.concat(instance.longCalls().stream(), workers.calls().stream())
        .filter(call -> call.running().compareTo(LongCall.LEAST) >= 0)
        .toList();
  }

  /** Logs the oldest call of each step, if it has run for a whole interval. */
  static void log(List<LongCall> calls) {
    calls.stream()
        .filter(call -> call.running().compareTo(LOG_INTERVAL) >= 0)
        .collect(
            Collectors.toMap(
                LongCall::step,
                Function.identity(),
                BinaryOperator.maxBy(Comparator.comparing(LongCall::running))))
        .forEach(
            (step, oldest) -> {
              Throwable stack = new Throwable("The call is here");
              stack.setStackTrace(oldest.stack().toArray(StackTraceElement[]::new));
              LOG.warn(
                  "A call of step '{}' has run for {} s. The step's later outputs wait for it.",
                  step,
                  oldest.running().toSeconds(),
                  stack);
            });
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
