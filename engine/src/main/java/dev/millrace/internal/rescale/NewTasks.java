package dev.millrace.internal.rescale;

import org.jspecify.annotations.Nullable;

/** Takes what the new tasks of a stage start with. */
public interface NewTasks {
  /** Appends to a task's changelog. A null value deletes the row. */
  void row(int task, byte[] key, byte @Nullable [] value);

  /** Appends to a task's partition of the shuffle. */
  void frame(int task, byte[] frame);
}
