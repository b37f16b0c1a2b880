package dev.millrace.examples.flights;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import dev.millrace.examples.support.Terminal;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** The rows of the report topic, as a CSV file and as a short table. */
final class Report {
  private static final int TABLE_ROWS = 10;
  private static final Comparator<String> BY_CODE_POINT =
      Comparator.comparing(text -> text.codePoints().toArray(), Arrays::compare);

  private final List<StateDay> rows;

  Report(List<StateDay> rows) {
    this.rows =
        rows.stream()
            .sorted(
                Comparator.comparing(StateDay::getDay)
                    .thenComparing(StateDay::getState, BY_CODE_POINT))
            .toList();
  }

  String csv() {
    StringWriter text = new StringWriter();
    try (CsvWriter csv = CsvWriter.builder().lineDelimiter(LineDelimiter.LF).build(text)) {
      csv.writeRecord("day", "state", "flights", "delay_minutes", "worse_than_day_mean");
      for (StateDay row : rows) {
        csv.writeRecord(
            row.getDay().toString(),
            notAFormula(row.getState()),
            Long.toString(row.getFlights()),
            Long.toString(row.getDelayMinutes()),
            Long.toString(row.getWorseThanDayMean()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  /** A spreadsheet would run a cell that starts like a formula, but not after an apostrophe. */
  private static String notAFormula(String text) {
    return "=+-@".indexOf(text.charAt(0)) >= 0 ? "'" + text : text;
  }

  /** Returns the totals of the busiest states, and of all. */
  String table() {
    if (rows.isEmpty()) {
      return "There are no flights.%n".formatted();
    }
    Map<String, List<StateDay>> byState =
        rows.stream()
            .collect(Collectors.groupingBy(StateDay::getState, TreeMap::new, Collectors.toList()));
    StringBuilder table = new StringBuilder();
    table.append(
        "%-10s %9s %12s %22s%n"
            .formatted("State", "Flights", "Mean delay", "Worse than day's mean"));
    byState.entrySet().stream()
        .sorted(Comparator.comparingLong(state -> -sum(state.getValue(), StateDay::getFlights)))
        .limit(TABLE_ROWS)
        .forEach(state -> table.append(line(Terminal.printable(state.getKey()), state.getValue())));
    return table.append(line("All", rows)).toString();
  }

  private static String line(String label, List<StateDay> rows) {
    long flights = sum(rows, StateDay::getFlights);
    return String.format(
        Locale.US,
        "%-10s %,9d %8.1f min %21.0f%%%n",
        label,
        flights,
        (double) sum(rows, StateDay::getDelayMinutes) / flights,
        100.0 * sum(rows, StateDay::getWorseThanDayMean) / flights);
  }

  private static long sum(List<StateDay> rows, ToLongFunction<StateDay> column) {
    return rows.stream().mapToLong(column).sum();
  }
}
