package dev.millrace.simulation.host;

/** What the seed can make go wrong. */
public enum Fault {
  /** The process is killed at a move of a transaction, and starts again on the same drive. */
  CRASH,
  /** The process is killed when its offsets are at the broker, but its commit is not. */
  CRASH_BEFORE_COMMIT,
  /** The process is killed, and starts again on an empty drive. */
  WIPED_DISK,
  /** The whole process stands still, maybe past its session and its transaction's timeout. */
  FREEZE,
  /** A thread is thrown out of the group, and works on for a while before it hears of that. */
  ZOMBIE,
  /** The group moves some tasks. */
  TASK_MOVE,
  /** The process closes its tasks cleanly, and starts again. */
  RESTART,
  /** A commit times out. It has taken effect, will do so later, or never will. */
  UNKNOWN_COMMIT,
  /** Another instance aborts the transaction of a live producer, which it takes for dead. */
  FENCE,
  /** A record does not reach the broker, and only its callback says so. */
  FAILED_SEND,
  /** Kafka Streams finds one task corrupted, and closes it while the others go on. */
  CORRUPTED_TASK,
  /** A setup, a turn or the end of a bundle lasts, maybe for longer than a transaction may. */
  LONG_CALL,
  /** The process stops following the view topic for a while. */
  SLOW_VIEWS,
  /** The coordinator ends a transaction, but leaves out some of its markers. */
  LOST_MARKERS,
  /** A commit reaches some partitions, but the next coordinator has no record of it. */
  UNRECORDED_COMMIT,
  /** The brokers are away, maybe for longer than a transaction may last. */
  BROKER_OUTAGE
}
