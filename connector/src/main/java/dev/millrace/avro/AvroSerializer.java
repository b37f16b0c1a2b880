package dev.millrace.avro;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.millrace.internal.datum.DatumEncoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Writes generated, generic and reflected records in the single-object encoding, each with its own
 * schema. Null stays null, which is a tombstone. Several threads may share one instance.
 *
 * <pre>{@code
 * KafkaIO.<String, Flight>write().withValueSerializer(AvroSerializer.type())
 * }</pre>
 */
public class AvroSerializer<T> implements Serializer<T> {
  private final DatumEncoder<T> encoder;
  private final Cache<Schema, byte[]> headers = Caffeine.newBuilder().maximumSize(256).build();
  private DatumEncoder.@Nullable Format<T> lastFormat;
  private byte[] lastHeader = {};

  /** Takes each value's schema from the value, or from its class. */
  public AvroSerializer() {
    encoder = new DatumEncoder<>(null);
  }

  /** Lets a subclass write with a coder's schema and conversions. */
  protected AvroSerializer(AvroCoder<T> coder) {
    encoder = new DatumEncoder<>(coder);
  }

  /** Returns this class, with the type that KafkaIO's {@code withValueSerializer} asks for. */
  @SuppressWarnings("unchecked")
  public static <T> Class<? extends Serializer<T>> type() {
    return (Class<? extends Serializer<T>>) (Class<?>) AvroSerializer.class;
  }

  /**
   * {@inheritDoc}
   *
   * @throws org.apache.kafka.common.errors.SerializationException if the value does not fit its
   *     schema
   */
  @Override
  public synchronized byte @Nullable [] serialize(String topic, @Nullable T value) {
    if (value == null) {
      return null;
    }
    DatumEncoder.Format<T> format = encoder.formatOf(topic, value);
    if (!format.equals(lastFormat)) {
      lastHeader = headers.get(format.schema(), AvroSerializer::header);
      lastFormat = format;
    }
    return encoder.encode(topic, lastHeader, format.writer(), value);
  }

  private static byte[] header(Schema schema) {
    return ByteBuffer.allocate(AvroDeserializer.HEADER_BYTES)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putShort(AvroDeserializer.MARKER)
        .putLong(SchemaNormalization.parsingFingerprint64(schema))
        .array();
  }
}
