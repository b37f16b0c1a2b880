package dev.millrace.benchmarks.jobs;

/** The output events of the workloads, built alike by every engine. */
public final class Events {
  private Events() {}

  public static Event withLabel(Event event, String label) {
    return new Event(event.getId(), event.getKey(), event.getAmount(), label, event.getPayload());
  }

  public static Event paired(Event left, Event right) {
    return withLabel(left, Long.toString(right.getAmount()));
  }

  public static Event withAmount(Event event, long amount) {
    return new Event(event.getId(), event.getKey(), amount, event.getLabel(), event.getPayload());
  }

  public static Event sum(long windowStart, String key, long sum) {
    return new Event(windowStart, key, sum, "", "");
  }

  /** A closing event only moves event time on. It has no amount; every other event has one. */
  public static boolean isClosing(long amount) {
    return amount == 0;
  }
}
