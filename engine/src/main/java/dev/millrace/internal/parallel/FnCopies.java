package dev.millrace.internal.parallel;

import dev.millrace.internal.metrics.TaskMetrics;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.task.Application;
import dev.millrace.internal.task.StepFailure;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import org.apache.beam.sdk.metrics.MetricsContainer;
import org.apache.beam.sdk.metrics.MetricsEnvironment;
import org.apache.beam.sdk.values.WindowedValue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's copies of a DoFn, and their life cycle. A copy is set up when a worker finds none
 * idle. As Beam requires, one that has thrown is torn down and never used again. It is thread-safe.
 */
final class FnCopies {
  private static final Logger LOG = LoggerFactory.getLogger(FnCopies.class);

  private final Application application;
  private final Step.Call step;
  private final TaskMetrics taskMetrics;
  private final Deque<FnCopy> idle = new ArrayDeque<>();
  private boolean closed;

  FnCopies(Application application, Step.Call step, TaskMetrics taskMetrics) {
    this.application = application;
    this.step = step;
    this.taskMetrics = taskMetrics;
  }

  /** Makes one attempt at an element, on the calling thread. It never throws. */
  Outcome attempt(CallQueue.Item item) {
    TaskMetrics metrics = taskMetrics.forCall(step.name());
    MetricsContainer outer = MetricsEnvironment.setCurrentContainer(metrics);
    try {
      Outcome outcome = attempt(item, metrics);
      if (!(outcome instanceof Outcome.Succeeded)) {
        metrics.endBundle(); // They count as attempted, and are never committed.
      }
      return outcome;
    } finally {
      MetricsEnvironment.setCurrentContainer(outer);
    }
  }

  private Outcome attempt(CallQueue.Item item, TaskMetrics metrics) {
    FnCopy copy = null;
    try {
      WindowedValue<Object> element = item.element();
      copy = takeIdle();
      if (copy == null) {
        copy = new FnCopy(application, step.fn());
      }
      Outcome outcome = copy.call(element, metrics);
      if (!keep(copy)) {
        tearDown(copy);
      }
      return outcome;
    } catch (Throwable thrown) {
      if (copy != null) {
        tearDown(copy);
      }
      return new Outcome.Failed(StepFailure.unwrap(thrown), copy != null);
    }
  }

  private synchronized @Nullable FnCopy takeIdle() {
    return idle.poll();
  }

  private synchronized boolean keep(FnCopy copy) {
    if (!closed) {
      idle.push(copy);
    }
    return !closed;
  }

  private void tearDown(FnCopy copy) {
    try {
      copy.tearDown();
    } catch (Throwable thrown) {
      LOG.warn("Step '{}' failed to tear down.", step.name(), thrown);
    }
  }

  /**
   * Tears down the idle copies, all at once, and waits for them. One that is in a call is torn down
   * when that call ends.
   */
  void close() {
    Queue<FnCopy> left;
    synchronized (this) {
      closed = true;
      left = new ConcurrentLinkedQueue<>(idle);
      idle.clear();
    }
    int count = left.size();
    Semaphore ended = new Semaphore(0);
    FnCopy own = left.poll();
    startWorkers(left.size(), () -> tearDownOnWorker(left.poll(), ended));
    // This thread takes what no worker has, so it never waits for a worker to start.
    for (; own != null; own = left.poll()) {
      tearDown(own);
      ended.release();
    }
    ended.acquireUninterruptibly(count);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A teardown is not interrupted.
  private void startWorkers(int count, Runnable action) {
    try {
      for (int i = 0; i < count; i++) {
        application
            .workers()
            .start(
                step.name(),
                () -> {
                  action.run();
                  return false;
                });
      }
    } catch (RejectedExecutionException e) {
      LOG.debug("Step '{}' is torn down after its instance has closed.", step.name(), e);
    }
  }

  private void tearDownOnWorker(@Nullable FnCopy copy, Semaphore ended) {
    if (copy == null) {
      return;
    }
    TaskMetrics metrics = taskMetrics.forCall(step.name());
    MetricsContainer outer = MetricsEnvironment.setCurrentContainer(metrics);
    try {
      tearDown(copy);
      metrics.endBundle();
    } finally {
      MetricsEnvironment.setCurrentContainer(outer);
      ended.release();
    }
  }
}
