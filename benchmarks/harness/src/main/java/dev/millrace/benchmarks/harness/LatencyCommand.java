package dev.millrace.benchmarks.harness;

import static java.util.Objects.requireNonNull;

import dev.millrace.benchmarks.harness.LatencyRun.Result;
import java.nio.file.Files;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Measures latency and idle CPU, and reports them as Markdown. */
@Command(
    name = "latency",
    description = "Measures latency at 1,000 events a second, of lone records, and idle CPU.",
    sortOptions = false)
final class LatencyCommand implements Callable<Integer> {
  @Option(
      names = "--engines",
      split = ",",
      description = "Of ${COMPLETION-CANDIDATES} (millrace,dsl).")
  List<Engine> engines = List.of(Engine.MILLRACE, Engine.DSL);

  @Option(names = "--seconds", description = "Of warm-up, and of steady flow (${DEFAULT-VALUE}).")
  int seconds = 20;

  @Option(names = "--lone-records", description = "Records on a quiet topic (${DEFAULT-VALUE}).")
  int loneRecords = 9;

  @Mixin Settings settings = new Settings();

  @CommandLine.Spec CommandLine.Model.@Nullable CommandSpec spec;

  @Override
  public Integer call() throws Exception {
    if (!requireNonNull(spec).parent().commandLine().getParseResult().matchedOptions().isEmpty()) {
      System.err.println("Put the options after the word latency.");
      return CommandLine.ExitCode.USAGE;
    }
    if (settings.repeats < 1 || seconds < 1 || loneRecords < 1) {
      System.err.println("Give at least 1 repeat, 1 second and 1 lone record.");
      return CommandLine.ExitCode.USAGE;
    }
    Map<Engine, Runs<Result>> results = new EnumMap<>(Engine.class);
    try (Cluster cluster = new Cluster(settings)) {
      for (int repeat = 1; repeat <= settings.repeats; repeat++) {
        for (Engine engine : new LinkedHashSet<>(engines)) {
          String id = "latency-" + engine + "-" + repeat;
          results
              .computeIfAbsent(engine, absent -> new Runs<>())
              .add(
                  id,
                  () -> new LatencyRun(settings, seconds, loneRecords).measure(cluster, engine, id),
                  result -> String.format(Locale.ROOT, "p99 %.0f ms", result.p99()));
        }
      }
    }
    String report = markdown(results);
    Files.writeString(settings.out.resolve("latency.md"), report);
    System.out.println("\n" + report);
    return results.values().stream().anyMatch(Runs::failed) ? 1 : 0;
  }

  private static String markdown(Map<Engine, Runs<Result>> results) {
    StringBuilder text = new StringBuilder();
    text.append(
        "| Engine | Median ms | p99 ms | p99 ÷ DSL's | Lone record, median ms | Lone record, worst"
            + " ms | Idle, % of a core |\n");
    text.append("|---|--:|--:|--:|--:|--:|--:|\n");
    Runs<Result> dsl = results.get(Engine.DSL);
    results.forEach((engine, runs) -> text.append(line(engine, runs, dsl)));
    return text.toString();
  }

  private static String line(Engine engine, Runs<Result> runs, @Nullable Runs<Result> dsl) {
    if (runs.failed()) {
      return "| " + engine.title + " | failed | | | | | |\n";
    }
    double p99 = runs.median(Result::p99);
    String ratio =
        dsl == null || dsl.failed()
            ? ""
            : String.format(Locale.ROOT, "%.2f", p99 / dsl.median(Result::p99));
    return String.format(
        Locale.ROOT,
        "| %s | %.0f | %.0f | %s | %.0f | %.0f | %.1f |%n",
        engine.title,
        runs.median(Result::median),
        p99,
        ratio,
        runs.median(Result::loneMedian),
        runs.median(Result::loneWorst),
        runs.median(Result::idleCorePercent));
  }
}
