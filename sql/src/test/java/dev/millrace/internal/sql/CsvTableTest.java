package dev.millrace.internal.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.testing.MillraceTestDriver;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.extensions.sql.SqlTransform;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CsvTableTest {
  private static final String PLAIN =
      "a VARCHAR, b BOOLEAN, c TINYINT, d SMALLINT, e INTEGER, f BIGINT, g FLOAT, h DOUBLE,"
          + " i DECIMAL, j DATE, k TIME, l TIMESTAMP";

  private static String table(String name, String columns, String properties) {
    return "CREATE EXTERNAL TABLE %s (%s) TYPE kafka LOCATION '/%s' TBLPROPERTIES '{%s}'"
        .formatted(name, columns, name, properties);
  }

  private static Pipeline inserting(String select, String source, String sink) {
    Pipeline pipeline =
        Pipeline.create(
            PipelineOptionsFactory.fromArgs(
                    "--runner=MillraceRunner", "--bootstrapServers=unused.invalid:9092")
                .create());
    pipeline.apply(
        SqlTransform.query("INSERT INTO sink SELECT " + select + " FROM src")
            .withDdlString(source)
            .withDdlString(sink));
    return pipeline;
  }

  private static List<String> csv(String from, String select, String to, String... lines) {
    try (MillraceTestDriver driver =
        MillraceTestDriver.start(
            inserting(select, table("src", from, ""), table("sink", to, "")))) {
      driver
          .createInputTopic("src", new StringSerializer(), new StringSerializer())
          .pipeValueList(List.of(lines));
      return driver
          .createOutputTopic("sink", new StringDeserializer(), new StringDeserializer())
          .readValuesToList()
          .stream()
          .map(String::strip)
          .toList();
    }
  }

  @Test
  void csvWritesDatesAndTimesAsText() {
    assertThat(csv("a VARCHAR", "DATE '2026-03-01', TIME '09:30:00'", "d DATE, t TIME", "x"))
        .containsExactly("2026-03-01,09:30:00");
  }

  @Test
  void csvReadsAllThatItWrites() {
    String full =
        "\"a,é\",true,1,2,3,4,0.5,1.5,12.50,2026-03-01,09:30:00.25,2026-03-01T09:30:00.000Z";
    String nulls = "\"\",,,,,,,,,,,";

    assertThat(csv(PLAIN, "*", PLAIN, full, nulls)).containsExactly(full, nulls);
  }

  @Test
  void anEmptyFieldIsNullUnlessItIsTextThatCannotBe() {
    assertThat(
            csv("a VARCHAR, b VARCHAR NOT NULL", "a IS NULL, b = ''", "a BOOLEAN, b BOOLEAN", ","))
        .containsExactly("true,true");
  }

  @ParameterizedTest
  @CsvSource({"BOOLEAN, yes", "DATE, 20513", "INTEGER, 1.5", "TIME NOT NULL, ''"})
  void aFieldThatDoesNotParseNamesItsColumn(String type, String field) {
    assertThatThrownBy(() -> csv("a VARCHAR, odd " + type, "a", "a VARCHAR", "x," + field))
        .hasStackTraceContaining("Column odd");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"VARBINARY", "ARRAY<INTEGER>", "MAP<VARCHAR, INTEGER>", "ROW<n INTEGER>"})
  void aColumnWithNoTextIsRefusedInCsv(String type) {
    String columns = "a VARCHAR, odd " + type;
    String avro = "\"format\": \"avro\"";

    assertThatThrownBy(
            () -> inserting("*", table("src", columns, avro), table("sink", columns, "")))
        .hasMessageContainingAll("[sink]", "column odd", "avro");
    assertThatThrownBy(
            () -> inserting("*", table("src", columns, ""), table("sink", columns, avro)))
        .hasMessageContainingAll("[src]", "column odd", "avro");
  }
}
