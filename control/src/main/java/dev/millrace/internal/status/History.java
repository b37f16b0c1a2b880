package dev.millrace.internal.status;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the application's main figures of the last ten minutes. It is thread-safe. */
final class History {
  private static final long KEPT_MILLIS = 600_000;
  private static final long STEP_MILLIS = 5_000;
  private static final long TREND_MILLIS = 30_000;
  private static final long SHORTEST_TREND_MILLIS = 10_000;

  /**
   * The figures at one moment.
   *
   * @param at epoch milliseconds
   * @param rate the elements a second that come from topics and other sources
   * @param backlog the records of input topics that are yet to be read
   * @param lagMillis how far the watermark is behind the clock, if there is a watermark
   */
  record Point(long at, double rate, long backlog, @Nullable Long lagMillis) {}

  private final Deque<Point> points = new ArrayDeque<>();
  private @Nullable Point latest;

  synchronized void add(Point point) {
    latest = point;
    // The clock may have been set back.
    points.removeIf(old -> old.at() < point.at() - KEPT_MILLIS || old.at() > point.at());
    if (points.isEmpty() || point.at() - points.getLast().at() >= STEP_MILLIS) {
      points.add(point);
    }
  }

  /** Returns a point for every five seconds, and then the latest. */
  synchronized List<Point> points() {
    return Stream.concat(points.stream(), Stream.ofNullable(latest)).distinct().toList();
  }

  /**
   * Returns how many seconds the backlog would take to go, if it is shrinking. The pace is measured
   * from its recent peak, so that the arrival of a burst does not hide the work on it.
   */
  synchronized OptionalLong secondsToCatchUp() {
    Point last = latest;
    if (last == null) {
      return OptionalLong.empty();
    }
    Point peak =
        points.stream()
            .filter(point -> last.at() - point.at() <= TREND_MILLIS)
            .max(Comparator.comparingLong(Point::backlog))
            .orElse(last);
    long millis = last.at() - peak.at();
    long gone = peak.backlog() - last.backlog();
    return millis < SHORTEST_TREND_MILLIS || gone <= 0
        ? OptionalLong.empty()
        : OptionalLong.of((long) Math.ceil(millis / 1000.0 * last.backlog() / gone));
  }
}
