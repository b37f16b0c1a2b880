package dev.millrace.avro;

import dev.millrace.internal.datum.DatumDecoder;
import dev.millrace.internal.evolution.DatumReaders;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.io.DatumReader;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderRegistry;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.kafka.DeserializerProvider;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the single-object encoding into the Java types of an {@link AvroCoder}, with that coder's
 * conversions. A tombstone gives null. An instance is for one thread; KafkaIO makes its own.
 *
 * <pre>{@code
 * KafkaIO.<String, Flight>read()
 *     .withValueDeserializer(AvroDeserializer.of(AvroCoder.specific(Flight.class)))
 * }</pre>
 */
public final class AvroDeserializer<T> implements Deserializer<T>, DeserializerProvider<T> {
  private static final long serialVersionUID = 1;

  /** The marker is the bytes C3 01. It is read as little-endian, like the fingerprint after it. */
  static final short MARKER = 0x01C3;

  static final int HEADER_BYTES = 10;

  private static final VarHandle SHORTS =
      MethodHandles.byteArrayViewVarHandle(short[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private final AvroCoder<T> coder;

  /** This map holds the text of each known writer's schema, by its fingerprint. */
  private final Map<Long, String> writers;

  private final @Nullable SerializableFunction<Long, @Nullable Schema> lookup;

  private transient @Nullable Map<Long, DatumReader<T>> readers;
  private transient @Nullable DatumReader<T> lastReader;
  private transient long lastFingerprint;
  private transient @Nullable DatumDecoder datums;

  private AvroDeserializer(
      AvroCoder<T> coder,
      Map<Long, String> writers,
      @Nullable SerializableFunction<Long, @Nullable Schema> lookup) {
    this.coder = coder;
    this.writers = writers;
    this.lookup = lookup;
  }

  /** Reads records that were written with the coder's own schema. */
  public static <T> AvroDeserializer<T> of(AvroCoder<T> coder) {
    return new AvroDeserializer<>(coder, Map.of(), null).withWriterSchemas(coder.getSchema());
  }

  /** Also reads records of these older or newer schemas, by Avro's rules of resolution. */
  public AvroDeserializer<T> withWriterSchemas(Schema... schemas) {
    Map<Long, String> known = new HashMap<>(writers);
    for (Schema schema : schemas) {
      known.putIfAbsent(SchemaNormalization.parsingFingerprint64(schema), schema.toString());
    }
    return new AvroDeserializer<>(coder, known, lookup);
  }

  /**
   * Asks for each schema that is not known, so that writers can change without a new release of the
   * reader. The function takes a CRC-64-AVRO fingerprint, and may give null. A schema is kept. If
   * the function throws, the pipeline fails.
   */
  public AvroDeserializer<T> withSchemaLookup(SerializableFunction<Long, @Nullable Schema> lookup) {
    return new AvroDeserializer<>(coder, writers, lookup);
  }

  /**
   * {@inheritDoc}
   *
   * @throws SerializationException if the bytes are damaged, or their schema is unknown or does not
   *     resolve to the coder's
   */
  @Override
  public @Nullable T deserialize(String topic, byte @Nullable [] bytes) {
    if (bytes == null) {
      return null;
    }
    if (bytes.length < HEADER_BYTES || (short) SHORTS.get(bytes, 0) != MARKER) {
      throw new SerializationException(
          "The bytes are not in Avro's single-object encoding, which starts with C3 01. If a schema"
              + " registry's serializer wrote topic "
              + topic
              + ", use SchemaRegistry, from millrace-registry");
    }
    DatumReader<T> reader = reader((long) LONGS.get(bytes, Short.BYTES));
    if (datums == null) {
      datums = new DatumDecoder(HEADER_BYTES, coder.getSchema());
    }
    return datums.decode(bytes, reader);
  }

  private DatumReader<T> reader(long fingerprint) {
    if (lastReader == null || fingerprint != lastFingerprint) {
      if (readers == null) {
        readers = new HashMap<>();
      }
      lastReader = readers.computeIfAbsent(fingerprint, this::newReader);
      lastFingerprint = fingerprint;
    }
    return lastReader;
  }

  private DatumReader<T> newReader(long fingerprint) {
    String text = writers.get(fingerprint);
    Schema writer = text != null ? new Schema.Parser().parse(text) : lookUp(fingerprint);
    if (writer == null || SchemaNormalization.parsingFingerprint64(writer) != fingerprint) {
      throw new SerializationException(
          "The writer's Avro schema, with fingerprint "
              + fingerprint
              + ", is not known. Add it with withWriterSchemas or withSchemaLookup");
    }

    return DatumReaders.of(writer, coder);
  }

  private @Nullable Schema lookUp(long fingerprint) {
    try {
      return lookup == null ? null : lookup.apply(fingerprint);
    } catch (RuntimeException e) {
      // This exception is retriable, so that good records do not go to the bad-record handler.
      throw new NetworkException("The lookup of Avro schema " + fingerprint + " failed: " + e, e);
    }
  }

  @Override
  public Deserializer<T> getDeserializer(Map<String, ?> configs, boolean isKey) {
    return new AvroDeserializer<>(coder, writers, lookup);
  }

  /** Returns the coder that was given, made nullable for tombstones. */
  @Override
  public Coder<T> getCoder(CoderRegistry registry) {
    return NullableCoder.of(coder);
  }
}
