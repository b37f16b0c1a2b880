package dev.millrace.internal.evolution;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.extensions.avro.io.AvroDatumFactory;
import org.junit.jupiter.api.Test;

class StoredArraysTest {
  private static final List<Double> POINTS = List.of(40.001);
  private static final Schema TRACK =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "Track",
               "namespace": "dev.millrace.internal.evolution.StoredArraysTest", "fields": [
                {"name": "points", "type": {"type": "array", "items": "double"}},
                {"name": "days", "default": [1], "type":
                  {"type": "array", "items": {"type": "int", "logicalType": "date"}}},
                {"name": "times", "default": [2], "type":
                  {"type": "array", "items": {"type": "long", "logicalType": "timestamp-millis"}}}]}
              """);
  private static final Schema POINTS_ONLY =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "Track",
               "namespace": "dev.millrace.internal.evolution.StoredArraysTest", "fields": [
                {"name": "points", "type": {"type": "array", "items": "double"}}]}
              """);

  public static final class Track extends SpecificRecordBase {
    private Object points;
    private Object days;
    private Object times;

    @Override
    public Schema getSchema() {
      return TRACK;
    }

    @Override
    public Object get(int field) {
      return new Object[] {points, days, times}[field];
    }

    @Override
    public void put(int field, Object value) {
      switch (field) {
        case 0 -> points = value;
        case 1 -> days = value;
        default -> times = value;
      }
    }
  }

  /** Gives the reader the conversions that a generated class would carry. */
  private static final class Generated extends AvroDatumFactory<Track> {
    Generated() {
      super(Track.class);
    }

    @Override
    public DatumReader<Track> apply(Schema writer, Schema reader) {
      return new SpecificDatumReader<>(writer, reader, withConversions(new SpecificData()));
    }

    @Override
    public DatumWriter<Track> apply(Schema writer) {
      return new SpecificDatumWriter<>(writer, withConversions(new SpecificData()));
    }
  }

  private static final class Converting extends AvroDatumFactory.GenericDatumFactory {
    @Override
    public DatumReader<GenericRecord> apply(Schema writer, Schema reader) {
      return new GenericDatumReader<>(writer, reader, withConversions(new GenericData()));
    }
  }

  private static <M extends GenericData> M withConversions(M model) {
    model.addLogicalTypeConversion(new TimeConversions.DateConversion());
    model.addLogicalTypeConversion(new TimeConversions.TimestampMillisConversion());
    return model;
  }

  private static <T> T storeAndRead(Schema writer, AvroCoder<T> reader) {
    var coders = EvolvingCoders.of(List.of(POINTS_ONLY.toString(), TRACK.toString()));
    GenericRecord track = new GenericRecordBuilder(writer).set("points", POINTS).build();
    byte[] bytes = ByteWriter.encode(coders.stored(AvroCoder.generic(writer)), track);
    return ByteReader.decode(coders.stored(reader), bytes);
  }

  private static List<Object> items(GenericRecord record, String field) {
    return List.copyOf((List<?>) record.get(field));
  }

  @Test
  void doublesBesideALogicalTypeKeepTheirPrecision() {
    assertThat(items(storeAndRead(TRACK, AvroCoder.generic(TRACK)), "points")).isEqualTo(POINTS);
  }

  @Test
  void doublesOfAnOlderSchemaKeepTheirPrecision() {
    assertThat(items(storeAndRead(POINTS_ONLY, AvroCoder.generic(TRACK)), "points"))
        .isEqualTo(POINTS);
  }

  @Test
  void reflectedDoublesKeepTheirPrecision() {
    AvroCoder<Track> coder = AvroCoder.of(AvroDatumFactory.reflect(Track.class), POINTS_ONLY);

    assertThat(items(storeAndRead(POINTS_ONLY, coder), "points")).isEqualTo(POINTS);
  }

  @Test
  void aGeneratedClassGetsItsItemsConverted() {
    assertConverted(storeAndRead(TRACK, AvroCoder.of(new Generated(), TRACK)));
  }

  @Test
  void aUsersConversionsApplyToItems() {
    assertConverted(storeAndRead(TRACK, AvroCoder.of(new Converting(), TRACK)));
  }

  private static void assertConverted(GenericRecord track) {
    assertThat(items(track, "points")).isEqualTo(POINTS);
    assertThat(items(track, "days")).containsExactly(LocalDate.ofEpochDay(1));
    assertThat(items(track, "times")).containsExactly(Instant.ofEpochMilli(2));
  }
}
