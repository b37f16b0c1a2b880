package dev.millrace.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.datum.DatumDecoder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.errors.SerializationException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each field is both read, and skipped by a reader that lacks it. */
class DamagedLengthsTest {
  private static final Schema WITHOUT = schema("");

  private static Schema schema(String field) {
    String json = "{'type':'record','name':'R','fields':[%s{'name':'last','type':'int'}]}";
    return new Schema.Parser().parse(json.formatted(field).replace('\'', '"'));
  }

  private static Schema with(String type) {
    return schema("{'name':'field','type':%s},".formatted(type));
  }

  private static GenericRecord decode(byte[] bytes, Schema writer, Schema reader) {
    return new DatumDecoder(0, reader).decode(bytes, new GenericDatumReader<>(writer, reader));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'string'                        | 2147483000
          'bytes'                         | 2147483000
          {'type':'array','items':'long'} | 2147483000
          {'type':'array','items':'null'} | 2147483000
          {'type':'map','values':'long'}  | 2147483000
          {'type':'array','items':'long'} | -2147483000 -6
          """)
  void aLengthThatTheRecordCannotHaveMakesABadRecord(String type, String longs) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Encoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
    for (String number : longs.split(" ")) {
      out.writeLong(Long.parseLong(number));
    }

    for (Schema reader : new Schema[] {with(type), WITHOUT}) {
      assertThatThrownBy(() -> decode(bytes.toByteArray(), with(type), reader))
          .isInstanceOf(SerializationException.class)
          .hasMessageContaining("claims");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'type':'array','items':'string'} | ["longer","","é"]
          {'type':'array','items':'null'}   | [null,null,null,null,null,null,null,null]
          {'type':'map','values':'bytes'}   | {"a":"xyz","b":""}
          """)
  void soundRecordsAreReadWithAndWithoutTheSizesOfBlocks(String type, String json)
      throws IOException {
    Schema schema = with(type);
    GenericRecord record =
        new GenericDatumReader<GenericRecord>(schema)
            .read(
                null,
                DecoderFactory.get().jsonDecoder(schema, "{\"last\":7,\"field\":" + json + "}"));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    EncoderFactory encoders = EncoderFactory.get();

    for (Encoder out :
        new Encoder[] {
          encoders.binaryEncoder(bytes, null), encoders.blockingBinaryEncoder(bytes, null)
        }) {
      bytes.reset();
      new GenericDatumWriter<>(schema).write(record, out);
      out.flush();
      assertThat(decode(bytes.toByteArray(), schema, schema)).isEqualTo(record);
      assertThat(decode(bytes.toByteArray(), schema, WITHOUT).get("last")).isEqualTo(7);
    }
  }
}
