package dev.millrace.examples.flights;

import static dev.millrace.examples.flights.Samples.flight;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.examples.support.UserError;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlightFilesTest {
  private static final String HEADER = "departure,origin,delay\n";
  private static final String ROW = "2001-01-31T18:45:00Z,LAS,-5\n";
  private static final Flight FLIGHT = flight("2001-01-31T18:45:00Z", "LAS", -5);

  @TempDir Path directory;

  @ParameterizedTest
  @ValueSource(
      strings = {
        HEADER + ROW,
        "\uFEFFdeparture,origin,delay\r\n2001-01-31T18:45:00Z,LAS,-5\r\n",
        "departure,origin,delay\r2001-01-31T18:45:00Z,LAS,-5",
        "sep=;\ndeparture;origin;delay\n31.01.2001 18:45;LAS;-5,00\n",
        "departure\torigin\tdelay\n1/31/2001 6:45 PM\tLAS\t(5)\n",
        "\"departure\", \"origin\", \"delay\"\n\"2001-01-31 18:45\", \" las\u00A0\", \"-5\"\n",
        "Delay ,Note,ORIGIN,Departure,\n-5,\"a, b\nc\",LAS,2001-01-31T18:45:00Z,\n",
        "January's \"flights\",,\n,,\n" + HEADER + "\n,,\n  \n" + ROW + "Total,,-5\n",
        HEADER + ROW + HEADER,
        ROW + HEADER
      })
  void readsAFileHoweverItWasSaved(String content) throws IOException {
    assertThat(FlightFiles.flights(file(content))).containsExactly(FLIGHT);
  }

  @Test
  void readsUnicodeTextAsExcelSavesIt() throws IOException {
    Path file = file(("\uFEFF" + HEADER + ROW).replace(',', '\t'), UTF_16LE);

    assertThat(FlightFiles.flights(file)).containsExactly(FLIGHT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2001-01-31T18:45:00Z,LAS,late  | delay "late" is not a number
          2001-01-31T18:45:00Z,LAS,      | delay is empty
          2001-01-31T18:45:00Z,,4        | origin is empty
          2001-02-30T18:45:00Z,LAS,4     | departure "2001-02-30T18:45:00Z" is not a date
          01/02/2001 18:45,LAS,4         | departure "01/02/2001 18:45" may start with its day or its month
          2001-01-31T18:45:00Z,LAS       | the row has 2 cells, but the header has 3
          2001-01-31T18:45:00Z,LAS,1,200 | the row has 4 cells, but the header has 3
          """)
  void namesABadRowByFileAndLine(String row, String problem) throws IOException {
    Path file = file("Title\n\n" + HEADER + ROW + row + "\n" + ROW);

    assertThatThrownBy(() -> FlightFiles.flights(file))
        .isInstanceOf(UserError.class)
        .hasMessageStartingWith(file + ", line 5: " + problem);
  }

  @Test
  void anOpenQuoteDoesNotSwallowTheRowsAfterIt() throws IOException {
    Path file = file("departure,origin,delay,note\n2001-01-01,LAS,1,\"oops\n2001-01-02,LAS,2,ok\n");

    assertThatThrownBy(() -> FlightFiles.flights(file))
        .isInstanceOf(UserError.class)
        .hasMessageContainingAll(file.toString(), "line 2", "quote");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ROW, "departure,origin\n"})
  void namesTheColumnsThatAFileMustHave(String content) throws IOException {
    Path file = file(content);

    assertThatThrownBy(() -> FlightFiles.flights(file))
        .hasMessageContainingAll(file.toString(), "departure, origin, delay");
  }

  @Test
  void refusesAColumnThatIsThereTwice() throws IOException {
    Path file = file("departure,origin,delay,Delay\n");

    assertThatThrownBy(() -> FlightFiles.flights(file))
        .hasMessageContaining("line 1: two columns are named delay");
  }

  @Test
  void airportsAndStatesAreTheSameInAnyCase() throws IOException {
    Path file = file("iata,state\nlas,nv\nRNO,NV\nLAS,NV\nYVR,\n");

    assertThat(FlightFiles.stateByAirport(file)).isEqualTo(Map.of("LAS", "NV", "RNO", "NV"));
  }

  @Test
  void aStateKeepsItsSpelling() throws IOException {
    Path file = file("iata,state\nＨＮＤ,ﾄｳｷｮｳ\nSVO,№ 77\n");

    assertThat(FlightFiles.stateByAirport(file)).isEqualTo(Map.of("HND", "ﾄｳｷｮｳ", "SVO", "№ 77"));
  }

  @Test
  void refusesAnAirportInTwoStates() throws IOException {
    Path file = file("iata,state\nLAS,NV\nLAS,NM\n");

    assertThatThrownBy(() -> FlightFiles.stateByAirport(file))
        .hasMessageContaining("line 3: iata \"LAS\" has another state on line 2");
  }

  @Test
  void anotherEncodingMattersOnlyInACellThatIsUsed() throws IOException {
    Path inName = file("iata,name,state\nMAZ,Mayagüez,PR\n", ISO_8859_1);
    Path inState = file("iata,state\nYUL,Québec\n", ISO_8859_1);

    assertThat(FlightFiles.stateByAirport(inName)).isEqualTo(Map.of("MAZ", "PR"));
    assertThatThrownBy(() -> FlightFiles.stateByAirport(inState))
        .hasMessageContainingAll("line 2", "CSV UTF-8");
  }

  private Path file(String content) throws IOException {
    return file(content, UTF_8);
  }

  private Path file(String content, Charset charset) throws IOException {
    return Files.writeString(Files.createTempFile(directory, "input", ".csv"), content, charset);
  }
}
