package dev.millrace.internal.sql.command;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Describe;
import dev.millrace.MillraceOptions;
import dev.millrace.testing.MillraceTestDriver;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.beam.sdk.Pipeline;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KeyValue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScriptTest {
  private static final String TABLES =
      """
      CREATE EXTERNAL TABLE words (word VARCHAR) TYPE kafka LOCATION '/words';
      CREATE EXTERNAL TABLE marked (word VARCHAR) TYPE kafka LOCATION '/marked';
      """;

  private static Pipeline pipeline(String text, String... more) {
    List<String> arguments = new ArrayList<>(List.of(more));
    arguments.add("--bootstrapServers=unused.invalid:9092");
    return Script.pipeline("job.sql", text, arguments);
  }

  @Test
  void onlyASemicolonOutsideCommentsAndQuotesEndsAStatement() {
    String text =
        "-- it's; one\r\nSELECT ';', 'it''s;', E'\\';' /* ; ' */ FROM `a;b`;;\r\n/* x */ SELECT \";\"\r// last;";

    assertThat(Statement.split(text))
        .containsExactly(
            new Statement(2, "\nSELECT ';', 'it''s;', E'\\';' /* ; ' */ FROM `a;b`"),
            new Statement(3, "\n\n        SELECT \";\""));
  }

  @Property(tries = 100, seed = "1")
  void anyTextInAStringStaysInItsStatement(@ForAll String text) {
    String literal = "'" + text.replace("'", "''").replace("\r", "") + "'";

    assertThat(Statement.split("SELECT " + literal + "; SELECT 2"))
        .map(statement -> statement.text().stripLeading())
        .containsExactly("SELECT " + literal, "SELECT 2");
  }

  @Test
  void aByteOrderMarkNamesTheEncodingAndOtherBytesAreRefused(@TempDir Path directory)
      throws IOException {
    Path file = directory.resolve("job.sql");
    for (String charset : List.of("UTF-8", "UTF-16LE", "UTF-16BE")) {
      Files.writeString(file, "\uFEFFSELECT 'é'", Charset.forName(charset));
      assertThat(SqlFile.read(file)).isEqualTo("SELECT 'é'");
    }
    Files.writeString(file, "SELECT 'é'", StandardCharsets.ISO_8859_1);
    assertThatThrownBy(() -> SqlFile.read(file)).hasMessageContaining("not in UTF-8");
  }

  @Test
  void letterCaseDoesNotMatterOutsideStrings() {
    String text =
        TABLES.replace("TYPE kafka", "type KAFKA")
            + "insert into MARKED select Word || '; é東' from Words where WORD <> 'Skip'";
    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline(text))) {
      driver
          .createInputTopic("words", new StringSerializer(), new StringSerializer())
          .pipeValueList(List.of("skip", "Skip"));

      assertThat(
              driver
                  .createOutputTopic("marked", new StringDeserializer(), new StringDeserializer())
                  .readValuesToList())
          .map(String::strip)
          .containsExactly("skip; é東");
    }
  }

  @Test
  void nestedTablesHaveKeysAndTombstonesAndSessionsOfAvroRowsAreCounted() {
    String nested =
        """
        CREATE EXTERNAL TABLE %s (message_key VARBINARY, event_timestamp TIMESTAMP,
          headers ARRAY<ROW<`key` VARCHAR, `values` ARRAY<VARBINARY>>>, payload ROW<n INTEGER>)
        TYPE kafka LOCATION '/%<s' TBLPROPERTIES '{"format": "json"}';
        """;
    String text =
        nested.formatted("source")
            + nested.formatted("copy")
            + """
            CREATE EXTERNAL TABLE sessions (n BIGINT NOT NULL) TYPE kafka LOCATION '/sessions'
            TBLPROPERTIES '{"format": "avro"}';
            INSERT INTO copy SELECT * FROM source;
            INSERT INTO sessions SELECT COUNT(*) FROM source GROUP BY SESSION(event_timestamp, INTERVAL '1' MINUTE);
            INSERT INTO sessions SELECT COUNT(*) + 1 FROM source
            GROUP BY HOP(event_timestamp, INTERVAL '1' HOUR, INTERVAL '2' HOUR);
            """;
    try (MillraceTestDriver driver = MillraceTestDriver.start(pipeline(text))) {
      var source =
          driver.createInputTopic("source", new StringSerializer(), new StringSerializer());
      source.pipeInput("a", "{\"n\":1}", 1000);
      source.pipeInput("b", null, 2000);
      driver.finish();

      assertThat(
              driver
                  .createOutputTopic("sessions", new StringDeserializer(), new StringDeserializer())
                  .readValuesToList())
          .as("Avro writes twice a small number, as one byte")
          .containsExactlyInAnyOrder("\4", "\6", "\6");
      assertThat(
              driver
                  .createOutputTopic("copy", new StringDeserializer(), new StringDeserializer())
                  .readKeyValuesToList())
          .containsExactly(KeyValue.pair("a", "{\"n\":1}"), KeyValue.pair("b", "{\"n\":null}"));
    }
  }

  @Test
  void theManualsFileIsPlanned() throws IOException {
    String text = Files.readString(Path.of("../docs/sql.md")).split("```sql|```")[1];

    assertThat(Describe.text(pipeline(text))).contains("INSERT INTO takings/BeamAggregationRel_1");
  }

  @Test
  void theCommandLineWinsOverSet() {
    String text =
        "SET applicationId = 'mine'; SET streamThreads = '3';" + TABLES + "SELECT * FROM words";

    MillraceOptions options =
        pipeline(text, "--streamThreads=5").getOptions().as(MillraceOptions.class);

    assertThat(options.getApplicationId()).isEqualTo("mine");
    assertThat(options.getStreamThreads()).isEqualTo(5);
  }

  @Test
  void aRefusalHasThePlaceInTheFileAndNoSecret() {
    Map.ofEntries(
            entry("\n SELECT wrod FROM words", "line 4, column 9"),
            entry("SELECT FROM FROM words", "line 3, column"),
            entry("SELECT 'open FROM words; SELECT 1", "line 3"),
            entry("SELECT COUNT(*) FROM words", "windowing"),
            entry("DELETE FROM words", "DELETE"),
            entry("-- nothing", "nothing would run"),
            entry("SET noSuchOption = '1'; SELECT * FROM words", "noSuchOption"),
            entry(
                "CREATE EXTERNAL TABLE b (n INT) TYPE bigquery LOCATION 'p:d.t'; SELECT * FROM b",
                "needs a library"),
            entry(
                "CREATE EXTERNAL TABLE s (n INT) TYPE kafka TBLPROPERTIES '{\"p\": \"hunter2\"}' oops",
                "oops"),
            entry(
                "CREATE EXTERNAL TABLE s (n INT) TYPE kafka TBLPROPERTIES '{\"p\": \"hunter2\",,}'",
                "line 3"),
            entry(
                "SET transformNameMapping = '{\"p\": \"hunter2\",,}'; SELECT * FROM words", "JSON"),
            entry("SET streamThreads = 3", "single quotes"),
            entry(
                "SELECT * FROM TABLE(TUMBLE((SELECT CURRENT_TIMESTAMP AS t), DESCRIPTOR(t), INTERVAL '1' DAY))",
                "GROUP BY TUMBLE"))
        .forEach(
            (statement, message) ->
                assertThatThrownBy(() -> pipeline(TABLES + statement), statement)
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining(message)
                    .extracting(ExceptionUtils::getStackTrace)
                    .asString()
                    .doesNotContain("hunter2"));
  }
}
