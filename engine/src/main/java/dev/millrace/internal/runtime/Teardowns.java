package dev.millrace.internal.runtime;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.task.TaskClock;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bounds the waits for an instance's teardowns. One that outlasts a stream thread's patience goes
 * on by itself, and only the instance's close waits for it. It is thread-safe.
 */
final class Teardowns {
  private static final Logger LOG = LoggerFactory.getLogger(Teardowns.class);

  /** The instance's close waits for a teardown until it has run for this long. */
  private static final long LONGEST_MILLIS = 10_000;

  private record Slow(Stage stage, TaskThread thread, long startMillis) {}

  private final TaskClock clock;
  private final Queue<Slow> slow = new ConcurrentLinkedQueue<>();

  Teardowns(TaskClock clock) {
    this.clock = clock;
  }

  /** Waits briefly for the teardown that the thread has begun, and returns whether it has ended. */
  boolean await(Stage stage, TaskThread thread) {
    long start = clock.millis();
    slow.removeIf(each -> each.thread.await(0));
    // A stream thread may close many tasks of one stage in a row.
    boolean isKnown = slow.stream().anyMatch(each -> each.stage.id().equals(stage.id()));
    if (thread.await(isKnown ? TaskWork.SHORT_PATIENCE_MILLIS : TaskWork.PATIENCE_MILLIS)) {
      return true;
    }
    Slow teardown = new Slow(stage, thread, start);
    slow.add(teardown);
    log(teardown, "Other tasks go on meanwhile.");
    return false;
  }

  /** Gives the slow teardowns the rest of their time. */
  void awaitSlow() {
    for (Slow each; (each = slow.poll()) != null; ) {
      if (!each.thread.await(Math.max(0, each.startMillis + LONGEST_MILLIS - clock.millis()))) {
        log(each, "The instance stops without it. If it hangs, give its client a timeout.");
      }
    }
  }

  private void log(Slow teardown, String consequence) {
    StackTraceElement[] frames = teardown.thread.stack();
    Throwable stack = new Throwable("The teardown is here");
    stack.setStackTrace(frames);
    LOG.warn(
        "The teardown of {} has run for {} ms. {}",
        culprit(teardown.stage, frames),
        clock.millis() - teardown.startMillis,
        consequence,
        stack);
  }

  /** Names the steps whose DoFn is on the stack, or else the stage. */
  private static String culprit(Stage stage, StackTraceElement[] frames) {
    List<String> steps =
        stage.steps().stream()
            .filter(step -> step instanceof Step.Calling calling && isIn(calling, frames))
            .map(Step::name)
            .toList();
    return steps.isEmpty()
        ? "stage '" + stage.name() + "'"
        : steps.stream().collect(Collectors.joining("' or '", "step '", "'"));
  }

  /** Beam names a DoFn's invoker after its class, so an inherited method is found too. */
  private static boolean isIn(Step.Calling step, StackTraceElement[] frames) {
    String fn = step.fn().fn().getClass().getName();
    return Stream.of(frames)
        .map(StackTraceElement::getClassName)
        .anyMatch(name -> name.equals(fn) || name.startsWith(fn + "$DoFnInvoker"));
  }
}
