package dev.millrace.internal.status;

import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * One thing that an operator should know.
 *
 * @param what what is the matter
 * @param advice what to do about it
 * @param stages the ids of the stages that it concerns
 * @param ofWatermark whether those stages wait for a watermark, so that their chains explain it
 * @param stack where a long call is, innermost frame first
 */
record Finding(
    Level level,
    String what,
    String advice,
    List<String> stages,
    boolean ofWatermark,
    List<String> stack) {
  /** The levels, of which the worst is first. */
  enum Level {
    FAILURE,
    /** Someone should act. */
    WARNING,
    /** This is normal, and explains a figure. */
    NOTE
  }

  Finding(Level level, String what, String advice, String... stages) {
    this(level, what, advice, List.of(stages), false, List.of());
  }

  /** Formats a span of time for people. */
  static String words(long seconds) {
    if (seconds < TimeUnit.MINUTES.toSeconds(2)) {
      return seconds + " s";
    }
    return seconds < TimeUnit.HOURS.toSeconds(2)
        ? Math.round(seconds / 60.0) + " min"
        : Math.round(seconds / 3600.0) + " h";
  }
}
