package dev.millrace.examples.csv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimesTest {
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          2001-02-01 00:47,                2001-02-01T00:47:00Z
          2001/2/1 0:47:00 UTC,            2001-02-01T00:47:00Z
          2001-02-01T06:17:00.000+05:30,   2001-02-01T00:47:00Z
          2001-01-31T19:47:00-0500,        2001-02-01T00:47:00Z
          01.02.2001 00:47,                2001-02-01T00:47:00Z
          2/2/2001 12:47 am,               2001-02-02T00:47:00Z
          1903-12-17,                      1903-12-17T00:00:00Z
          """)
  void readsADateThatStandsAlone(String text, Instant expected) {
    assertThat(first(text)).isEqualTo(expected);
  }

  @Test
  void otherRowsSettleTheOrderOfDayAndMonth() {
    assertThat(first("1/2/2001", "1/13/2001")).isEqualTo("2001-01-02T00:00:00Z");
    assertThat(first("1/2/2001", "13/1/2001")).isEqualTo("2001-02-01T00:00:00Z");
  }

  @Test
  void rowsThatDisagreeSettleNothing() {
    assertThatThrownBy(() -> first("1/2/2001", "1/13/2001", "13/1/2001"))
        .hasMessageContaining("may start with its day or its month");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1/13/01",
        "36892.03",
        "2001-02-29",
        "2001-01-01 25:00",
        "2001-01-01 13:00 PM",
        "2001-01-01 10:00 EST",
        "0000-01-01"
      })
  void showsHowToWriteWhatItCannotRead(String text) {
    assertThatThrownBy(() -> first(text))
        .hasMessageContainingAll(text, "Write it as 2001-01-31 18:45");
  }

  private static Instant first(String... texts) {
    List<Cell> column =
        Stream.of(texts)
            .map(text -> new Cell(Path.of("f.csv"), 2, "departure", text, ','))
            .toList();
    return new Times(column).instant(column.get(0));
  }
}
