package dev.millrace.internal.runtime;

import java.util.ArrayList;
import java.util.List;

/** Runs work at once, unless the test holds it back. */
final class ManualTaskThread implements TaskThread {
  private final List<Runnable> held = new ArrayList<>();
  private boolean holds;

  void holdNextWork() {
    holds = true;
  }

  void finish() {
    held.forEach(Runnable::run);
    held.clear();
    holds = false;
  }

  @Override
  public void start(Runnable work) {
    if (holds) {
      held.add(work);
    } else {
      work.run();
    }
  }

  @Override
  public boolean await(long millis) {
    return held.isEmpty();
  }

  @Override
  public StackTraceElement[] stack() {
    return new StackTraceElement[0];
  }

  @Override
  public void close(Runnable last) {
    start(last);
  }
}
