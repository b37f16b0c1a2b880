package dev.millrace.examples.flights;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/** The shipped data, and flights written inline. */
final class Samples {
  static final Path DATA = Path.of("data", "flights");

  private Samples() {}

  static Flight flight(String departure, String origin, int delay) {
    return new Flight(Instant.parse(departure), origin, delay);
  }

  static List<List<Flight>> feeds() {
    return List.of(
        FlightFiles.flights(DATA.resolve("flights-east.csv")),
        FlightFiles.flights(DATA.resolve("flights-west.csv")));
  }

  static Map<String, String> states() {
    return FlightFiles.stateByAirport(DATA.resolve("airports.csv"));
  }

  static String expectedReport() throws IOException {
    return Files.readString(DATA.resolve("expected-report.csv"));
  }
}
