package dev.millrace.upgrade;

import dev.millrace.internal.cluster.Cluster;

/**
 * Keeps the work of {@link FixturePipeline} unfinished while a fixture is written. It is static,
 * because a field of a source or a window would be stored in the fixture.
 */
final class Brake {
  /** How many slow steps each piece of work has: far more than a writer waits for. */
  static final int STEPS = 100;

  static volatile boolean on;

  private Brake() {}

  /** Outlasts a task's turn, so that the task commits after this step. */
  static void step() {
    if (on) {
      Cluster.pause(300);
    }
  }
}
