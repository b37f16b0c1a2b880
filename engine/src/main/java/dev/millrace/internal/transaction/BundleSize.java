package dev.millrace.internal.transaction;

/**
 * Decides how many units a task may take in a bundle, from what its last bundles cost to finish.
 *
 * <p>A DoFn that only collects its elements, and writes them in {@code @FinishBundle}, takes in a
 * second what it then needs an hour for. So the first bundle is small, and each later one is sized
 * to finish in about a second. What every finish costs, however small the bundle, is no reason to
 * shrink it: a bundle may cost several times as much as the cheapest one.
 */
public final class BundleSize {
  private static final long LEAST_UNITS = 10;
  private static final long TARGET_MILLIS = 1000;
  private static final int MOST_GROWTH = 8;
  private static final int TIMES_THE_CHEAPEST = 4;

  private long units = LEAST_UNITS;

  /** This is what the last of the smallest bundles cost, or a later one that was cheaper. */
  private long cheapestMillis = Long.MAX_VALUE;

  public long units() {
    return units;
  }

  /** Notes that a bundle of so many units has taken so long to finish. */
  public void finished(long taken, long millis) {
    if (taken == 0) {
      return;
    }
    cheapestMillis = units == LEAST_UNITS ? millis : Math.min(cheapestMillis, millis);
    long budget = Math.max(TARGET_MILLIS, TIMES_THE_CHEAPEST * cheapestMillis);
    long affordable = Math.min(taken * MOST_GROWTH, taken * budget / Math.max(1, millis));
    // A bundle that was both small and cheap says nothing against larger ones.
    units = Math.max(millis > budget ? LEAST_UNITS : units, affordable);
  }
}
