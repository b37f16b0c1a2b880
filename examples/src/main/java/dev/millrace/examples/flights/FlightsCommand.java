package dev.millrace.examples.flights;

import dev.millrace.avro.AvroDeserializer;
import dev.millrace.avro.AvroSerializer;
import dev.millrace.examples.support.Cluster;
import dev.millrace.examples.support.RunnerFlags;
import dev.millrace.examples.support.Terminal;
import dev.millrace.examples.support.UserError;
import dev.millrace.examples.support.Workspace;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Loads the files into topics, runs {@link FlightsPipeline} on them, and shows its report. */
@Command(
    name = "flights",
    description =
        "Flight delays by day and state: Flatten, windows and side inputs over Avro topics.",
    sortOptions = false,
    sortSynopsis = false)
public final class FlightsCommand implements Runnable {
  private static final int SHOWN_ORIGINS = 5;

  private final Path data = Path.of(System.getProperty("examples.home", ""), "data", "flights");

  @Option(
      names = "--airports",
      paramLabel = "FILE",
      description = "CSV with the columns iata and state. By default, U.S. airports.")
  Path airportsFile = data.resolve("airports.csv");

  @Option(
      names = "--flights",
      paramLabel = "FILE",
      description =
          "CSV with the columns departure, origin and delay. Each file becomes a topic. By default,"
              + " 20,000 U.S. flights in two files.")
  List<Path> flightsFiles =
      List.of(data.resolve("flights-east.csv"), data.resolve("flights-west.csv"));

  @Option(
      names = "--report",
      paramLabel = "FILE",
      description = "Where to write the report as CSV.")
  @Nullable Path reportFile;

  @Mixin RunnerFlags runnerFlags = new RunnerFlags();
  @Spec CommandSpec spec = CommandSpec.create();

  @Override
  public void run() {
    PrintWriter progress = spec.commandLine().getErr();
    Map<String, String> states = FlightFiles.stateByAirport(airportsFile);
    List<List<Flight>> feeds = flightsFiles.stream().map(FlightFiles::flights).toList();
    if (reportFile != null) {
      checkWritable(reportFile);
    }
    noteUnknownOrigins(feeds, states, progress);

    try (Workspace workspace = Workspace.open("flights", null, runnerFlags, progress)) {
      Cluster cluster = workspace.cluster();
      List<String> flightTopics = load(feeds, cluster, progress);
      String reportTopic = cluster.createTopic("report", 1);

      Pipeline pipeline = workspace.newPipeline("--stopAtEnd");
      FlightsPipeline.build(
          pipeline, cluster.bootstrapServers(), flightTopics, states, reportTopic);
      workspace.run(pipeline);

      Report report =
          new Report(
              cluster.read(reportTopic, AvroDeserializer.of(AvroCoder.specific(StateDay.class))));
      spec.commandLine().getOut().printf("%n%s%n", report.table());
      if (reportFile != null) {
        write(report, reportFile);
        progress.println("Wrote " + Terminal.printable(reportFile.toString()));
      }
    }
  }

  private List<String> load(List<List<Flight>> feeds, Cluster cluster, PrintWriter progress) {
    List<String> topics = new ArrayList<>();
    for (int i = 0; i < feeds.size(); i++) {
      // Flatten does not need its inputs partitioned alike.
      int partitions = 2 + i % 7;
      progress.printf(
          Locale.US,
          "Loading %,d flights from %s into a topic of %d partitions ...%n",
          feeds.get(i).size(),
          Terminal.printable(String.valueOf(flightsFiles.get(i).getFileName())),
          partitions);
      String topic = cluster.createTopic("feed-" + i, partitions);
      cluster.write(topic, feeds.get(i), Flight::getOrigin, new AvroSerializer<>());
      topics.add(topic);
    }
    return topics;
  }

  private static void noteUnknownOrigins(
      List<List<Flight>> feeds, Map<String, String> states, PrintWriter progress) {
    List<String> unknown =
        feeds.stream()
            .flatMap(List::stream)
            .map(Flight::getOrigin)
            .filter(origin -> !states.containsKey(origin))
            .distinct()
            .toList();
    if (!unknown.isEmpty()) {
      progress.printf(
          "Warning: the airports file gives no state for %s%s. Those flights count under \"%s\".%n",
          Terminal.printable(
              unknown.stream().limit(SHOWN_ORIGINS).collect(Collectors.joining(", "))),
          unknown.size() > SHOWN_ORIGINS
              ? " and " + (unknown.size() - SHOWN_ORIGINS) + " more"
              : "",
          FlightsPipeline.UNKNOWN_STATE);
    }
  }

  private void checkWritable(Path report) {
    Path folder = report.toAbsolutePath().getParent();
    if (folder == null || Files.isDirectory(report)) {
      throw new UserError("--report " + report + " is a directory. Name a file.");
    }
    if (!Files.isDirectory(folder)) {
      throw new UserError("--report " + report + ": there is no directory " + folder + ".");
    }
    if (!Files.isWritable(Files.exists(report) ? report : folder)) {
      throw new UserError("--report " + report + ": you have no permission to write it.");
    }
    if (Files.exists(report)
        && Stream.concat(Stream.of(airportsFile), flightsFiles.stream())
            .anyMatch(input -> isSame(input, report))) {
      throw new UserError("--report " + report + " would overwrite an input. Name another file.");
    }
  }

  private static boolean isSame(Path a, Path b) {
    try {
      return Files.isSameFile(a, b);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void write(Report report, Path file) {
    try {
      Files.writeString(file, report.csv());
    } catch (IOException e) {
      throw new UserError("--report " + file + " cannot be written: " + e.getMessage(), e);
    }
  }
}
