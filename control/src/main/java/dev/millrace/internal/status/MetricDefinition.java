package dev.millrace.internal.status;

/**
 * Defines the metrics that an instance has. Each covers that instance alone, so the values of
 * several can be added up.
 */
enum MetricDefinition {
  READY("instance", "ready", false, "1 if the instance is at work, else 0."),
  PROBLEMS("instance", "problems", false, "How many things the status page says are wrong."),
  COMMITS("instance", "commits", true, "Transactions committed."),
  ABORTS("instance", "aborts", true, "Transactions aborted."),
  ELEMENTS("task", "elements", true, "Elements taken in since the task was assigned."),
  DROPPED("task", "dropped-late", true, "Elements dropped as late since the task was assigned."),
  BACKLOG("task", "backlog-records", false, "Kafka records that are yet to be read."),
  INPUT_WATERMARK("task", "input-watermark-seconds", false, "The watermark of the task's input."),
  WATERMARK("task", "watermark-seconds", false, "The least watermark of the task's steps."),
  VIEW_ENTRIES("view", "entries", false, "Entries in this instance's copy of the view."),
  VIEW_WINDOWS("view", "windows", false, "Windows in this instance's copy of the view."),
  // Beam's counters can be decremented, and Prometheus's cannot.
  COUNTER("beam", "counter", false, "The committed value of a Beam Counter."),
  GAUGE("beam", "gauge", false, "The committed value of a Beam Gauge."),
  SAMPLES("beam", "distribution-samples", false, "How many values a Beam Distribution has."),
  SUM("beam", "distribution-sum", false, "The sum of a Beam Distribution."),
  MIN("beam", "distribution-min", false, "The least value of a Beam Distribution."),
  MAX("beam", "distribution-max", false, "The greatest value of a Beam Distribution.");

  final String group;
  final String title;
  final boolean onlyGrows;
  final String help;

  MetricDefinition(String group, String title, boolean onlyGrows, String help) {
    this.group = group;
    this.title = title;
    this.onlyGrows = onlyGrows;
    this.help = help;
  }
}
