package dev.millrace.benchmarks.harness;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.apache.commons.math3.stat.descriptive.rank.Median;

/** The repeats of one measurement. One failed run voids them all. */
final class Runs<T> {
  private final List<T> results = new ArrayList<>();
  private boolean failed;

  /** Takes one more measurement, unless one has failed, and prints how it went. */
  void add(String id, Callable<T> run, Function<T, String> summary) throws Exception {
    if (failed) {
      return;
    }
    long start = System.nanoTime();
    try {
      T result = run.call();
      results.add(result);
      System.out.printf(
          Locale.ROOT,
          "%s: %s (the run took %.0f s)%n",
          id,
          summary.apply(result),
          (System.nanoTime() - start) / 1e9);
    } catch (FailedRun e) {
      failed = true;
      System.out.println(id + ": FAILED: " + e.getMessage());
    }
  }

  boolean failed() {
    return failed;
  }

  double median(ToDoubleFunction<T> figure) {
    return new Median().evaluate(results.stream().mapToDouble(figure).toArray());
  }

  DoubleSummaryStatistics range(ToDoubleFunction<T> figure) {
    return results.stream().mapToDouble(figure).summaryStatistics();
  }
}
