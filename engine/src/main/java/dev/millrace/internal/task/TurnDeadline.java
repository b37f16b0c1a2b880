package dev.millrace.internal.task;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** The time at which a task's running work should end. */
final class TurnDeadline {
  private final TaskClock clock;
  private long deadlineNanos;
  private BooleanSupplier hasJustBegun = () -> false;
  private long beginningNanos;
  private boolean outlastsBeginning;

  TurnDeadline(TaskClock clock) {
    this.clock = clock;
  }

  void skipClockWhile(BooleanSupplier young, Duration age) {
    hasJustBegun = young;
    beginningNanos = age.toNanos();
  }

  void setIn(long nanos) {
    deadlineNanos = clock.nanos() + nanos;
    outlastsBeginning = nanos > beginningNanos;
  }

  boolean isAhead() {
    return (outlastsBeginning && hasJustBegun.getAsBoolean()) || clock.nanos() - deadlineNanos < 0;
  }
}
