package dev.millrace.simulation.host;

import dev.millrace.internal.runtime.TaskThread;

/**
 * A task's own thread. Work mostly ends at once. Now and then it takes long, maybe for longer than
 * a transaction may last, and then does all that it does at the start or at the end of that time.
 * It ignores its interrupt, and so can run after its task has closed.
 */
final class SimulatedTaskThread implements TaskThread {
  private final SimulatedProcess process;
  private final Environment environment;
  private final Job.TaskId task;
  private boolean busy;
  private Runnable afterwards = () -> {};

  SimulatedTaskThread(SimulatedProcess process, Job.TaskId task) {
    this.process = process;
    this.task = task;
    environment = process.simulation.environment;
  }

  @Override
  public void start(Runnable work) {
    long longest;
    if (process.simulation.faults.happens(Fault.LONG_CALL, task)) {
      longest = Simulation.TRANSACTION_TIMEOUT.toMillis() * 2;
    } else if (!process.simulation.faults.isOver() && environment.oneIn(150)) {
      longest = 300;
    } else {
      work.run();
      return;
    }
    boolean atTheStart = environment.oneIn(2);
    if (atTheStart) {
      work.run();
    }
    busy = true;
    process.workers.afterBackOff(
        environment.random().nextLong(longest),
        () -> {
          if (!atTheStart) {
            work.run();
          }
          busy = false;
          afterwards.run();
        });
  }

  @Override
  public boolean await(long millis) {
    return !busy;
  }

  @Override
  public StackTraceElement[] stack() {
    return new StackTraceElement[0];
  }

  @Override
  public void close(Runnable last) {
    if (busy) {
      afterwards = last;
    } else {
      last.run();
    }
  }
}
