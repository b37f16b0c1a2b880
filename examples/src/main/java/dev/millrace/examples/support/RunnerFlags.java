package dev.millrace.examples.support;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the runner that every example passes on. */
public final class RunnerFlags {
  @Option(
      names = "--bootstrapServers",
      paramLabel = "HOST:PORT",
      defaultValue = "${env:EXAMPLE_BOOTSTRAP_SERVERS}",
      description = "A broker to use. By default, one is started for this run.")
  @Nullable String bootstrapServers;

  @Option(
      names = "--shufflePartitions",
      paramLabel = "N",
      description = "Partitions of each shuffle topic.")
  @Nullable Integer shufflePartitions;

  @Option(names = "--streamThreads", paramLabel = "N", description = "Processing threads.")
  @Nullable Integer streamThreads;

  List<String> tuningArguments() {
    List<String> arguments = new ArrayList<>();
    if (shufflePartitions != null) {
      arguments.add("--shufflePartitions=" + shufflePartitions);
    }
    if (streamThreads != null) {
      arguments.add("--streamThreads=" + streamThreads);
    }
    return arguments;
  }
}
