package dev.millrace.internal.instance;

/** Ends the threads that watch an instance. */
final class Threads {
  private Threads() {}

  /** Interrupts the thread, and waits for its end. */
  static void stop(Thread thread) {
    thread.interrupt();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
