package dev.millrace.benchmarks.harness;

import dev.millrace.benchmarks.jobs.Job;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What can run a job, and how its JVM is started. */
enum Engine {
  MILLRACE("Millrace", "streams", "MillraceEngine"),
  FLINK_ROCKSDB("Flink, RocksDB", "flink", "FlinkEngine", "rocksdb"),
  FLINK_HEAP("Flink, heap", "flink", "FlinkEngine", "hashmap"),
  DSL("DSL", "streams", "DslEngine"),
  LIMIT("Limit", "streams", "LimitEngine");

  final String title;
  final String module;
  private final String mainClass;
  private final String backend;

  Engine(String title, String module, String mainClass) {
    this(title, module, mainClass, "");
  }

  Engine(String title, String module, String mainClass, String backend) {
    this.title = title;
    this.module = module;
    this.mainClass = mainClass;
    this.backend = backend;
  }

  /** The main class and its arguments. */
  List<String> command(Job job) {
    List<String> command = new ArrayList<>();
    command.add("dev.millrace.benchmarks." + module + "." + mainClass);
    command.addAll(job.arguments());
    if (!backend.isEmpty()) {
      command.add(backend);
    }
    return command;
  }

  boolean isPeer() {
    return this != MILLRACE && this != LIMIT;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
