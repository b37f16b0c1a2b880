package dev.millrace.internal.flow;

import java.util.Optional;

/** A source within a task, as the task's {@link TaskFlow} sees it. */
abstract class AlignedSource {
  /**
   * Returns the watermark at which the source works through a backlog, or {@link Long#MAX_VALUE} if
   * no other should wait for it.
   */
  abstract long behindAt();

  /** Tells the source that it cannot read for now, through no fault of its own. */
  abstract void notePause();

  /** Returns a sentence for people if the source waits for another. */
  abstract Optional<String> pause();
}
