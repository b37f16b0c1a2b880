package dev.millrace.internal.query;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.query.KeyState;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.beam.sdk.coders.BigEndianIntegerCoder;
import org.apache.beam.sdk.coders.BooleanCoder;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.InstantCoder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.ListCoder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.RowCoder;
import org.apache.beam.sdk.coders.SerializableCoder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.coders.VoidCoder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class QueryTextTest {
  private static final org.apache.avro.Schema AVRO =
      SchemaBuilder.record("Place").fields().requiredString("city").requiredInt("zone").endRecord();
  private static final Schema ROW =
      Schema.builder().addStringField("city").addInt32Field("zone").build();
  private static final String PLACE = "{\"city\":\"Oslo\",\"zone\":3}";

  private record Place(String city, int zone) implements Serializable {}

  @Property(tries = 200, seed = "13")
  void stringsNumbersAndPairsAreTypedAsTheyAre(
      @ForAll @Chars({'{', '[', '"', ' ', 'é', '1', 'n'}) String text, @ForAll long number)
      throws IOException {
    assertKey(StringUtf8Coder.of(), text, text);
    assertKey(NullableCoder.of(StringUtf8Coder.of()), text, text);
    assertKey(ByteArrayCoder.of(), text, text.getBytes(UTF_8));
    assertKey(VarLongCoder.of(), "" + number, number);
    assertKey(BigEndianIntegerCoder.of(), "" + (int) number, (int) number);
    assertKey(
        KvCoder.of(StringUtf8Coder.of(), VarLongCoder.of()),
        new ObjectMapper().writeValueAsString(List.of(text, number)),
        KV.of(text, number));
  }

  @Test
  void keysWithPartsAreJson() {
    assertKey(AvroCoder.of(AVRO), PLACE, avroPlace());
    assertKey(RowCoder.of(ROW), PLACE, Row.withSchema(ROW).addValues("Oslo", 3).build());
    assertKey(SerializableCoder.of(Place.class), PLACE, new Place("Oslo", 3));
    assertKey(SerializableCoder.of(TimeUnit.class), "DAYS", TimeUnit.DAYS);
    assertKey(ListCoder.of(VarIntCoder.of()), "[1, 2]", List.of(1, 2));
    assertKey(BooleanCoder.of(), "true", true);
    assertKey(InstantCoder.of(), "1970-01-01T00:00:01Z", Instant.ofEpochMilli(1000));
    assertKey(VoidCoder.of(), null, null);
    assertKey(NullableCoder.of(VarIntCoder.of()), null, null);
  }

  @Test
  void textThatIsNoKeyIsRefusedWithTheRightForm() {
    for (String text : Arrays.asList("tea", "1.5", "", "null", "99999999999", "[1]", null)) {
      assertThatThrownBy(() -> KeyText.encode(VarIntCoder.of(), text))
          .as(text)
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Give key=<Integer>");
    }
    assertThatThrownBy(() -> KeyText.encode(AvroCoder.of(AVRO), "{}"))
        .hasMessageContaining("<Place as Avro's JSON>");
  }

  @Test
  void valuesOfAnyTypeBecomeJson() throws IOException {
    assertThat(
            json(
                List.of(
                    avroPlace(),
                    Row.withSchema(ROW).addValues("Oslo", 3).build(),
                    new Place("Oslo", 3))))
        .isEqualTo("[%1$s,%1$s,%1$s]".formatted(PLACE));
    assertThat(json(KV.of("a", null))).isEqualTo("{\"key\":\"a\",\"value\":null}");
    assertThat(json(TimestampedValue.of(1, Instant.EPOCH)))
        .isEqualTo("{\"value\":1,\"timestamp\":\"1970-01-01T00:00:00.000Z\"}");
    assertThat(json(Optional.of(1))).isEqualTo("\"Optional[1]\"");
    assertThat(json(null)).isEqualTo("null");
  }

  private static String json(Object value) throws IOException {
    KeyState state =
        new KeyState(
            Collections.singletonMap(GlobalWindow.INSTANCE, value), Map.of(), List.of(), false);
    return new ObjectMapper()
        .readTree(KeyStateJson.of("step", state))
        .at("/windows/0/value")
        .toString();
  }

  private static GenericRecord avroPlace() {
    return new GenericRecordBuilder(AVRO).set("city", "Oslo").set("zone", 3).build();
  }

  private static <T> void assertKey(Coder<T> coder, String text, T key) {
    assertThat(KeyText.encode(coder, text)).isEqualTo(ByteWriter.encode(coder, key));
  }
}
