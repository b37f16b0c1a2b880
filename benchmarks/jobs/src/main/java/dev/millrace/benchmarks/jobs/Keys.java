package dev.millrace.benchmarks.jobs;

/** How keys, and the rows of the table that enrich reads, are spelled. */
public final class Keys {
  private static final String PREFIX = "user-";

  private Keys() {}

  public static String name(long number) {
    return PREFIX + number;
  }

  /** The table's value for a key. */
  public static String label(long number) {
    return "segment-" + number;
  }
}
