package dev.millrace.internal.host;

import dev.millrace.internal.runtime.TaskThread;

/** Runs a task's work on the caller's own thread, as a TopologyTestDriver does with all else. */
final class CallersThread implements TaskThread {
  @Override
  public void start(Runnable work) {
    work.run();
  }

  @Override
  public boolean await(long millis) {
    return true;
  }

  @Override
  public StackTraceElement[] stack() {
    return new StackTraceElement[0];
  }

  @Override
  public void close(Runnable last) {
    last.run();
  }
}
