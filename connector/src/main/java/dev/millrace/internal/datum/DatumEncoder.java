package dev.millrace.internal.datum;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.millrace.internal.avro.AllowList;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericContainer;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.extensions.avro.schemas.utils.AvroUtils;
import org.jspecify.annotations.Nullable;

/** Writes generated, generic and reflected values behind a header. It is for one thread. */
public final class DatumEncoder<T> {
  private static final int KEPT_BUFFER_BYTES = 1 << 20;

  private final @Nullable Format<T> fixed;
  private final Cache<Kind, Format<T>> formats = Caffeine.newBuilder().maximumSize(256).build();
  private @Nullable Kind lastKind;
  private @Nullable Format<T> last;
  private ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private @Nullable BinaryEncoder encoder;

  private record Kind(Class<?> type, @Nullable Schema schema) {}

  /** Says how values of one kind are written. */
  public record Format<T>(Schema schema, DatumWriter<T> writer) {}

  /** With no coder, each value's schema is taken from the value, or from its class. */
  public DatumEncoder(@Nullable AvroCoder<T> coder) {
    fixed = coder == null ? null : new Format<>(coder.getSchema(), coder.getDatumWriter());
  }

  /**
   * Returns the value's format.
   *
   * @throws org.apache.kafka.common.errors.SerializationException if Avro has no schema for it
   */
  @SuppressWarnings(
      "ReferenceEquality") // Comparing schemas by value is slow, and the cache does it.
  public Format<T> formatOf(String topic, T value) {
    if (fixed != null) {
      return fixed;
    }
    Schema schema = value instanceof GenericContainer container ? container.getSchema() : null;
    if (last == null
        || lastKind == null
        || lastKind.type() != value.getClass()
        || lastKind.schema() != schema) {
      Kind kind = new Kind(value.getClass(), schema);
      try {
        last = formats.get(kind, unused -> newFormat(kind, value));
      } catch (RuntimeException e) {
        throw misfit(topic, e);
      }
      lastKind = kind;
    }
    return last;
  }

  /**
   * Returns the header, and then the value's datum.
   *
   * @throws org.apache.kafka.common.errors.SerializationException if the value does not fit its
   *     schema
   */
  public byte[] encode(String topic, byte[] header, DatumWriter<T> writer, T value) {
    try {
      // The factory flushes what a failed call left in the encoder, so it must come first.
      encoder = EncoderFactory.get().binaryEncoder(bytes, encoder);
      bytes.reset();
      encoder.writeFixed(header);
      writer.write(value, encoder);
      encoder.flush();
      return bytes.toByteArray();
    } catch (IOException | RuntimeException e) {
      throw misfit(topic, e);
    } finally {
      if (bytes.size() > KEPT_BUFFER_BYTES) {
        bytes = new ByteArrayOutputStream();
      }
    }
  }

  private static RuntimeException misfit(String topic, Exception cause) {
    return AllowList.orBadRecord(
        "A value for topic " + topic + " does not fit its Avro schema", cause);
  }

  private Format<T> newFormat(Kind kind, T value) {
    Schema schema = kind.schema();
    if (schema != null && value instanceof SpecificRecordBase record) {
      return new Format<>(schema, new SpecificDatumWriter<>(schema, record.getSpecificData()));
    }
    // A conversion applies only to a value of its Java type, so the raw forms still pass.
    if (schema != null) {
      GenericData model = new GenericData();
      AvroUtils.addLogicalTypeConversions(model);
      model.addLogicalTypeConversion(new Conversions.DecimalConversion());
      model.addLogicalTypeConversion(new Conversions.UUIDConversion());
      return new Format<>(schema, new GenericDatumWriter<>(schema, model));
    }
    @SuppressWarnings("unchecked")
    AvroCoder<T> coder = AvroCoder.reflect((Class<T>) kind.type());
    return new Format<>(coder.getSchema(), coder.getDatumWriter());
  }
}
