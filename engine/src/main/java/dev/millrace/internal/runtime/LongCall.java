package dev.millrace.internal.runtime;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/**
 * A call of user code that has not yet returned.
 *
 * @param where looks at the thread, which is not cheap
 */
public record LongCall(String step, Duration running, Supplier<StackTraceElement[]> where) {
  /** A call is listed once it has run for this long. */
  public static final Duration LEAST = Duration.ofSeconds(3);

  /** The host looks at each task this often. */
  public static final Duration SAMPLE_INTERVAL = Duration.ofMillis(500);

  /** Returns where the call is now, innermost frame first. */
  public List<StackTraceElement> stack() {
    return List.of(where.get());
  }
}
