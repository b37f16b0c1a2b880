package dev.millrace.internal.runtime;

import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds the step that keeps a task's thread busy. It counts samples and not time, so that a frozen
 * process does not look like a slow step.
 */
final class CallWatch {

  private record Busy(long call, String step, Duration running) {}

  private final TaskContext task;
  private final TaskThread thread;

  /** This count is odd during a call. */
  private final AtomicLong calls = new AtomicLong();

  private final Map<String, Integer> samples = new HashMap<>();
  private final Map<Operator, Integer> sampledPasses = new HashMap<>();
  private long sampledCall;
  private int sampleCount;
  private volatile @Nullable Busy busy;
  private volatile @Nullable String slowStep;

  CallWatch(TaskContext task, TaskThread thread) {
    this.task = task;
    this.thread = thread;
  }

  void during(Runnable call) {
    calls.incrementAndGet();
    try {
      call.run();
    } finally {
      calls.incrementAndGet();
    }
  }

  /** Another thread calls this, at a fixed delay. A task that is being set up has no operators. */
  void sample(List<Operator> operators) {
    long call = calls.get();
    if (call != sampledCall) {
      sampledCall = call;
      samples.clear();
      sampleCount = 0;
    }
    if (call % 2 != 0) {
      samples.merge(busyStep(operators), 1, Integer::sum);
      String step = Collections.max(samples.entrySet(), Map.Entry.comparingByValue()).getKey();
      slowStep = sampleCount > 1 ? step : slowStep;
      busy = new Busy(call, step, LongCall.SAMPLE_INTERVAL.multipliedBy(sampleCount++));
    }
  }

  /**
   * Returns the last step that still has the element it had at the last sample. In a fan-out the
   * running step is mostly one further on, which is not to blame.
   */
  private String busyStep(List<Operator> operators) {
    String step = task.outerStep();
    for (Operator operator : operators) {
      int passes = operator.passes();
      Integer before = sampledPasses.put(operator, passes);
      if (passes % 2 != 0 && before != null && passes == before) {
        step = operator.name();
      }
    }
    return step;
  }

  /** Returns the call that runs now, if a sample has seen it. Any thread may call this. */
  Optional<LongCall> longCall() {
    return Optional.ofNullable(busy)
        .filter(seen -> seen.call == calls.get())
        .map(seen -> new LongCall(seen.step, seen.running, thread::stack));
  }

  /** Returns the step of the last call that lasted a second, or else the stage. */
  String slowStep() {
    return Optional.ofNullable(slowStep).orElse(task.stage().name());
  }
}
