package dev.millrace.internal.joins;

import org.apache.beam.sdk.metrics.Counter;
import org.apache.beam.sdk.metrics.Metrics;

/** The counters of the elements that a join leaves out. */
final class Dropped {
  static final Counter NULL_KEY = Metrics.counter("millrace", "droppedDueToNullKey");
  static final Counter NULL_VALUE = Metrics.counter("millrace", "droppedDueToNullValue");
  static final Counter LATE = Metrics.counter("millrace", "droppedDueToLateness");

  private Dropped() {}
}
