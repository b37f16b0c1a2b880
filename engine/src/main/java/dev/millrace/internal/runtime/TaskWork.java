package dev.millrace.internal.runtime;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.task.TaskClock;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs a task's work on its {@link TaskThread}, while the stream thread waits. If the work takes
 * too long, the task is <em>detached</em>: the stream thread goes on, and must touch nothing of the
 * task until it has {@link #attach attached} it again.
 */
final class TaskWork {
  /** The thread's other tasks wait for this long before they go on without a slow one. */
  static final long PATIENCE_MILLIS = 1000;

  /** They wait only for this long for a setup, and for work that was slow the last time. */
  static final long SHORT_PATIENCE_MILLIS = 20;

  /** The kinds of work, each of which may be slow while the others are not. */
  enum Kind {
    SETUP,
    TURN,
    END_OF_BUNDLE,
    FINALIZERS
  }

  private final InstanceContext instance;
  private final TaskThread thread;
  private final CallWatch watch;
  private final Set<Kind> slow = EnumSet.of(Kind.SETUP);
  private @Nullable Throwable thrown;
  private volatile boolean detached;
  private volatile boolean awaited;

  TaskWork(InstanceContext instance, TaskThread thread, CallWatch watch) {
    this.instance = instance;
    this.thread = thread;
    this.watch = watch;
  }

  /** Returns whether the work has ended in time, and otherwise detaches the task. */
  boolean run(Kind kind, Runnable work) {
    long patience = slow.contains(kind) ? SHORT_PATIENCE_MILLIS : PATIENCE_MILLIS;
    awaited = true;
    thread.start(() -> timed(kind, work));
    // At a stop, the last commit can take in no task that returns after it.
    boolean isLast = kind != Kind.SETUP && kind != Kind.TURN;
    detached = !thread.await(Math.max(patience, isLast ? instance.millisLeftToStop() : 0));
    awaited = false;
    if (!detached) {
      rethrow();
    }
    return !detached;
  }

  private void timed(Kind kind, Runnable work) {
    TaskClock clock = instance.clock();
    long start = clock.millis();
    try {
      watch.during(work);
    } catch (RuntimeException | Error e) {
      thrown = e;
    }
    if (clock.millis() - start < PATIENCE_MILLIS) {
      slow.remove(kind);
    } else {
      slow.add(kind);
    }
  }

  /** Any thread may call this. */
  boolean isDetached() {
    return detached;
  }

  /** Returns whether work runs, or has ended and not been attached. Any thread may call this. */
  boolean isBusy() {
    return awaited || detached;
  }

  boolean hasEnded() {
    return thread.await(0);
  }

  /** Takes the task back once its work {@link #hasEnded}, and throws what that work threw. */
  void attach() {
    detached = false;
    rethrow();
  }

  private void rethrow() {
    if (thrown instanceof Error error) {
      throw error;
    } else if (thrown instanceof RuntimeException exception) {
      throw exception;
    }
  }

  /**
   * Starts the task's teardown, and returns whether it is known to have ended. It waits briefly,
   * unless the teardown comes after work that may never end.
   */
  boolean close(Stage stage, Runnable teardown) {
    boolean isFree = hasEnded();
    thread.close(teardown);
    return isFree && instance.teardowns().await(stage, thread);
  }
}
