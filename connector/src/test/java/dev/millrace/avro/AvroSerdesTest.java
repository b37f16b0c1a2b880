package dev.millrace.avro;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.util.SerializableUtils;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.junit.jupiter.api.Test;

class AvroSerdesTest {
  private static final Schema OLD =
      SchemaBuilder.record("Row").fields().requiredInt("n").endRecord();
  private static final Schema CURRENT =
      SchemaBuilder.record("Row").fields().requiredLong("n").nullableInt("m", 7).endRecord();
  private static final Schema NEW =
      SchemaBuilder.record("Row")
          .fields()
          .requiredLong("n")
          .nullableInt("m", 7)
          .requiredString("added")
          .endRecord();

  private final Serializer<GenericRecord> serializer = new AvroSerializer<>();
  private final AvroDeserializer<GenericRecord> deserializer =
      AvroDeserializer.of(AvroCoder.generic(CURRENT));
  private final GenericRecord row = new GenericRecordBuilder(CURRENT).set("n", 1L).build();
  private final byte[] older =
      serializer.serialize("t", new GenericRecordBuilder(OLD).set("n", 1).build());
  private final byte[] newer =
      serializer.serialize(
          "t", new GenericRecordBuilder(NEW).set("n", 1L).set("added", "x").build());

  @Test
  void theBytesAreThoseOfAvrosOwnEncoder() throws IOException {
    ByteBuffer avros =
        new BinaryMessageEncoder<GenericRecord>(GenericData.get(), CURRENT).encode(row);

    assertThat(ByteBuffer.wrap(serializer.serialize("t", row))).isEqualTo(avros);
    assertThat(deserializer.deserialize("t", avros.array())).isEqualTo(row);
  }

  @Test
  void olderAndNewerWritersAreResolvedAfterTheDeserializerIsShipped() {
    Deserializer<GenericRecord> shipped =
        SerializableUtils.clone(deserializer.withWriterSchemas(OLD, NEW))
            .getDeserializer(Map.of(), false);

    assertThat(Stream.of(older, newer, older).map(bytes -> shipped.deserialize("t", bytes)))
        .containsExactly(row, row, row);
  }

  @Test
  void anUnknownWriterIsLookedUpOrNamed() {
    assertThat(deserializer.withSchemaLookup(fingerprint -> NEW).deserialize("t", newer))
        .isEqualTo(row);

    for (Deserializer<GenericRecord> ignorant :
        List.of(deserializer, deserializer.withSchemaLookup(fingerprint -> OLD))) {
      assertThatThrownBy(() -> ignorant.deserialize("t", newer))
          .isInstanceOf(SerializationException.class)
          .hasMessageContainingAll(
              "" + SchemaNormalization.parsingFingerprint64(NEW), "withWriterSchemas");
    }
  }

  @Test
  void aLookupThatFailsIsNotTheRecordsFault() {
    Deserializer<GenericRecord> cutOff =
        deserializer.withSchemaLookup(
            fingerprint -> {
              throw new IllegalStateException("The directory is not mounted");
            });

    assertThatThrownBy(() -> cutOff.deserialize("t", newer))
        .isInstanceOf(RetriableException.class)
        .hasMessageContaining("not mounted");
  }

  @Test
  void anArrayOfDoublesKeepsItsPrecision() {
    Schema track =
        SchemaBuilder.record("Track")
            .fields()
            .name("points")
            .type()
            .array()
            .items()
            .doubleType()
            .noDefault()
            .endRecord();
    byte[] bytes =
        serializer.serialize(
            "t", new GenericRecordBuilder(track).set("points", List.of(40.001)).build());

    GenericRecord read = AvroDeserializer.of(AvroCoder.generic(track)).deserialize("t", bytes);

    assertThat(read.get("points")).hasToString("[40.001]");
  }

  @Test
  void aTombstoneStaysNull() {
    assertThat(serializer.serialize("t", null)).isNull();
    assertThat(deserializer.deserialize("t", (byte[]) null)).isNull();
  }

  @Test
  void damagedBytesAreBadRecordsAndLeaveNoTrace() {
    byte[] good = serializer.serialize("t", row);

    for (int length = 0; length <= good.length + 1; length++) {
      byte[] bytes = Arrays.copyOf(good, length);
      if (length != good.length) {
        assertThatThrownBy(() -> deserializer.deserialize("t", bytes))
            .isInstanceOf(SerializationException.class);
      }
      assertThat(deserializer.deserialize("t", good)).isEqualTo(row);
    }
  }

  @Test
  void aValueThatDoesNotFitLeavesNoTrace() {
    byte[] good = serializer.serialize("t", row);

    assertThatThrownBy(() -> serializer.serialize("t", new GenericData.Record(NEW)))
        .isInstanceOf(SerializationException.class);
    assertThat(serializer.serialize("t", row)).isEqualTo(good);
  }

  @Test
  void aPlainClassIsReflected() {
    Point point = new Point();
    point.x = 4;

    byte[] bytes = new AvroSerializer<Point>().serialize("t", point);

    assertThat(new AvroSerializer<>(AvroCoder.reflect(Point.class)) {}.serialize("t", point))
        .isEqualTo(bytes);
    assertThat(AvroDeserializer.of(AvroCoder.reflect(Point.class)).deserialize("t", bytes).x)
        .isEqualTo(4);
  }

  static final class Point {
    int x;
  }
}
