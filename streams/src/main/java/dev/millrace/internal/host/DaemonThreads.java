package dev.millrace.internal.host;

import java.util.concurrent.ThreadFactory;

/** Makes the host's threads. None of them keeps the JVM alive, since user code may never return. */
final class DaemonThreads {
  private DaemonThreads() {}

  static ThreadFactory named(String name) {
    return job -> {
      Thread thread = new Thread(job, name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
