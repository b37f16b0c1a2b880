package dev.millrace.testing.support;

import java.io.IOException;

/** Freezes a child process. A shell wakes it, even if the test has died by then. */
final class Signals {
  private Signals() {}

  /** Returns the shell, which ends when the process goes on. */
  static Process freeze(Process process, int seconds) throws IOException {
    String script = "kill -STOP %1$d; sleep %2$d; kill -CONT %1$d";
    return new ProcessBuilder("sh", "-c", script.formatted(process.pid(), seconds)).start();
  }

  /** Cuts the shell's sleep short. */
  static void thaw(Process shell) {
    shell.children().forEach(ProcessHandle::destroy);
    shell.onExit().join();
  }
}
