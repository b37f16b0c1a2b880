package dev.millrace.internal.status;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Follows an application over time, and says what is wrong with it. One thread samples, and any
 * thread may read.
 */
final class Trends {
  private final Rates rates = new Rates();
  private final History history = new History();
  private final Conditions conditions = new Conditions();
  private volatile List<Finding> findings = List.of();
  private volatile @Nullable Long catchUpSeconds;

  /**
   * Takes a sample.
   *
   * @param millis a time from any origin, which never goes back
   * @param epochMillis the time of day
   * @param ofInstance finds what is wrong with this instance
   */
  void sample(
      @Nullable Reports reports,
      long millis,
      long epochMillis,
      Function<Conditions, List<Finding>> ofInstance) {
    conditions.beginRound(millis);
    List<Finding> found = new ArrayList<>(ofInstance.apply(conditions));
    if (reports != null) {
      reports.plan().stages().forEach(stage -> rates.sample(reports.of(stage), millis));
      double rate = reports.inputRate(rates);
      long backlog = reports.inputBacklog();
      OptionalLong watermark = reports.watermark();
      Long lag =
          watermark.isPresent()
              ? Long.valueOf(Math.max(0, epochMillis - watermark.getAsLong()))
              : null;
      history.add(new History.Point(epochMillis, rate, backlog, lag));
      OptionalLong left =
          TaskDiagnosis.isBehind(backlog, rate) ? history.secondsToCatchUp() : OptionalLong.of(0);
      List<Finding> causes = problems(found);
      boolean blind = causes.stream().anyMatch(cause -> cause.stages().isEmpty());
      catchUpSeconds = left.isPresent() && !blind ? Long.valueOf(left.getAsLong()) : null;
      // In an outage or a long call the reports stand still, which would suggest other causes.
      TaskDiagnosis.of(reports, rate, left, conditions).stream()
          .filter(finding -> !blind)
          .filter(
              finding ->
                  causes.stream()
                      .allMatch(cause -> Collections.disjoint(cause.stages(), finding.stages())))
          .forEach(found::add);
    }
    found.sort(Comparator.comparing(Finding::level));
    findings = List.copyOf(found);
  }

  Rates rates() {
    return rates;
  }

  List<History.Point> history() {
    return history.points();
  }

  /** Returns the findings, the worst first. */
  List<Finding> findings() {
    return findings;
  }

  /** Returns the findings on which someone should act. */
  List<Finding> problems() {
    return problems(findings);
  }

  private static List<Finding> problems(List<Finding> all) {
    return all.stream().filter(finding -> finding.level() != Finding.Level.NOTE).toList();
  }

  /** Returns 0 if the application keeps up, and null if its backlog is not known to shrink. */
  @Nullable Long catchUpSeconds() {
    return catchUpSeconds;
  }
}
