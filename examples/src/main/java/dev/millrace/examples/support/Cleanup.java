package dev.millrace.examples.support;

import java.io.PrintWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** Undoes a run's steps, last first: when the run ends, or on Ctrl-C. */
final class Cleanup implements AutoCloseable {
  private final Deque<AutoCloseable> undo = new ArrayDeque<>();
  private final Thread hook = new Thread(this::undoAll, "example-cleanup");
  private final PrintWriter messages;

  Cleanup(PrintWriter messages) {
    this.messages = messages;
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /** Makes a thing and notes how to undo it, with no gap in which Ctrl-C could leave it behind. */
  synchronized <T> T make(Supplier<T> maker, Undo<T> undoer) {
    T made = maker.get();
    undo.push(() -> undoer.undo(made));
    return made;
  }

  private synchronized void undoAll() {
    while (!undo.isEmpty()) {
      try {
        undo.pop().close();
      } catch (Exception e) {
        messages.println("Could not clean up: " + e.getMessage());
      }
    }
  }

  @Override
  public void close() {
    undoAll();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException exiting) {
      // What the run met after Ctrl-C is no failure to report.
      while (true) {
        LockSupport.park();
      }
    }
  }

  interface Undo<T> {
    void undo(T made) throws Exception;
  }
}
