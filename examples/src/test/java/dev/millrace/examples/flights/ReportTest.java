package dev.millrace.examples.flights;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.LocalDate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReportTest {
  @Test
  void sortsStatesByCodePoint() {
    Report report = reportOf("😀", "unknown", "\uFB00", "WY");

    assertThat(report.csv().lines().skip(1).map(line -> line.split(",")[1]))
        .containsExactly("WY", "unknown", "\uFB00", "😀");
  }

  @Test
  void aStateStaysTextInASpreadsheet() {
    assertThat(reportOf("=SUM(1,2)").csv()).endsWith("\n2001-01-01,\"'=SUM(1,2)\",4,-10,1\n");
  }

  @Test
  void aStateStaysTextOnTheTerminal() {
    assertThat(reportOf("\u001B[2J").table()).contains("<U+001B>[2J").doesNotContain("\u001B");
  }

  @Test
  void theTableSumsEachState() {
    assertThat(
            reportOf("NV", "TX", "TX")
                .table()
                .lines()
                .skip(1)
                .map(line -> line.replaceAll(" +", " ")))
        .containsExactly("TX 8 -2.5 min 25%", "NV 4 -2.5 min 25%", "All 12 -2.5 min 25%");
  }

  private static Report reportOf(String... states) {
    return new Report(
        Stream.of(states)
            .map(state -> new StateDay(LocalDate.of(2001, 1, 1), state, 4L, -10L, 1L))
            .toList());
  }
}
