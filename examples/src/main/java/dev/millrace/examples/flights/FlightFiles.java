package dev.millrace.examples.flights;

import static java.util.Objects.requireNonNull;

import dev.millrace.examples.csv.Cell;
import dev.millrace.examples.csv.CsvFile;
import dev.millrace.examples.csv.Numbers;
import dev.millrace.examples.csv.Times;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Reads the example's two kinds of file. Letter case does not tell airports or states apart. */
final class FlightFiles {
  /** What a decoder puts in place of bytes that are not text. */
  private static final char UNDECODED = 0xFFFD;

  private FlightFiles() {}

  static List<Flight> flights(Path file) {
    List<List<Cell>> rows = CsvFile.read(file, "departure", "origin", "delay");
    Times departures = new Times(rows.stream().map(row -> row.get(0)).toList());
    return rows.stream()
        .map(
            row ->
                new Flight(
                    departures.instant(row.get(0)),
                    upperCase(row.get(1)),
                    Numbers.wholeNumber(row.get(2))))
        .toList();
  }

  /** Returns each airport's state. An airport with no state is left out. */
  static Map<String, String> stateByAirport(Path file) {
    Map<String, Cell> states = new HashMap<>();
    Map<String, String> spellings = new HashMap<>();
    for (List<Cell> row : CsvFile.read(file, "iata", "state")) {
      String airport = upperCase(row.get(0));
      Cell state = row.get(1);
      if (state.text().isEmpty()) {
        continue;
      }
      Cell earlier = states.putIfAbsent(airport, state);
      if (earlier != null && !upperCase(earlier).equals(upperCase(state))) {
        throw row.get(0)
            .error("has another state on line " + earlier.line() + ". Remove one of the rows.");
      }
      spellings.merge(
          upperCase(state), state.text(), BinaryOperator.minBy(Comparator.naturalOrder()));
    }
    Map<String, String> stateByAirport = new TreeMap<>();
    states.forEach(
        (airport, state) ->
            stateByAirport.put(airport, requireNonNull(spellings.get(upperCase(state)))));
    return stateByAirport;
  }

  private static String upperCase(Cell cell) {
    if (cell.required().indexOf(UNDECODED) >= 0) {
      throw cell.error("is not UTF-8 text. Save the file as CSV UTF-8.");
    }
    return cell.plain().toUpperCase(Locale.ROOT);
  }
}
