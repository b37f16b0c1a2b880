package dev.millrace.examples.csv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Locale;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NumbersTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          , | +7       | 7
          , | −7       | -7
          , | 7-       | -7
          , | (1,200)  | -1200
          , | 7.000    | 7
          , | 1.2E+03  | 1200
          ; | 7.0      | 7
          ; | 1.200    | 1200
          ; | 1 200,00 | 1200
          """)
  void readsSpreadsheetSpellings(char separator, String text, int expected) {
    assertThat(Numbers.wholeNumber(cell(text, separator))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          , | 1.200      | not a whole number
          , | 3000000000 | not a whole number
          , | NaN        | not a number
          , | (-5)       | not a number
          ; | 5.000      | may have thousands or decimals
          ; | 1,200      | may have thousands or decimals
          """)
  void refusesWhatItWouldHaveToRoundOrGuess(char separator, String text, String problem) {
    assertThatThrownBy(() -> Numbers.wholeNumber(cell(text, separator)))
        .hasMessageContaining(problem);
  }

  @Property(seed = "1", tries = 200)
  void readsBackAnyNumberFormattedInEitherConvention(@ForAll int number) {
    String american = String.format(Locale.US, "%,.2f", (double) number);
    String german = String.format(Locale.GERMANY, "%,.2f", (double) number);

    assertThat(Numbers.wholeNumber(cell(american, ','))).isEqualTo(number);
    assertThat(Numbers.wholeNumber(cell(german, ';'))).isEqualTo(number);
  }

  private static Cell cell(String text, char separator) {
    return new Cell(Path.of("flights.csv"), 2, "delay", text, separator);
  }
}
