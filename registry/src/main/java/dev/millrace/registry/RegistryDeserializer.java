package dev.millrace.registry;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.millrace.internal.datum.DatumDecoder;
import dev.millrace.internal.evolution.DatumReaders;
import dev.millrace.internal.registry.RegistryClient;
import dev.millrace.internal.registry.RegistrySettings;
import dev.millrace.internal.registry.WireFormat;
import java.util.Map;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.io.DatumReader;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderRegistry;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.kafka.DeserializerProvider;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a schema registry's wire format into the Java types of an {@link AvroCoder}, whichever
 * schema wrote it. A tombstone gives null. An instance is for one thread; KafkaIO makes its own.
 * {@link SchemaRegistry} makes the first.
 */
public final class RegistryDeserializer<T> implements Deserializer<T>, DeserializerProvider<T> {
  private static final long serialVersionUID = 1;

  private final RegistrySettings settings;
  private final AvroCoder<T> coder;
  private transient @Nullable Readers readers;

  RegistryDeserializer(RegistrySettings settings, AvroCoder<T> coder) {
    settings.requireAgreement(coder);
    this.settings = settings;
    this.coder = coder;
  }

  /** Returns the coder of the values, which has their schema. */
  public AvroCoder<T> coder() {
    return coder;
  }

  /**
   * {@inheritDoc} The first record of each schema waits for the registry, if that is down.
   *
   * @throws SerializationException if the bytes are damaged, or their schema is unknown to the
   *     registry or does not resolve to the coder's
   */
  @Override
  public @Nullable T deserialize(String topic, byte @Nullable [] bytes) {
    if (bytes == null) {
      return null;
    }
    if (readers == null) {
      readers = new Readers();
    }
    return readers.read(bytes);
  }

  /**
   * Returns a new instance, which also takes those of the registry's settings that the read has.
   */
  @Override
  public Deserializer<T> getDeserializer(Map<String, ?> configs, boolean isKey) {
    return new RegistryDeserializer<>(settings.over(configs), coder);
  }

  /** Returns {@link #coder}, made nullable for tombstones. */
  @Override
  public Coder<T> getCoder(CoderRegistry registry) {
    return NullableCoder.of(coder);
  }

  /** An id that is unknown is not remembered, since a writer may register it a moment later. */
  private final class Readers {
    private final RegistryClient client = new RegistryClient(settings, null);
    private final DatumDecoder datums =
        new DatumDecoder(WireFormat.HEADER_BYTES, coder.getSchema());
    private final Cache<Integer, Function<byte[], T>> byId =
        Caffeine.newBuilder().maximumSize(1_000).build();
    private @Nullable Function<byte[], T> last;
    private int lastId;

    T read(byte[] bytes) {
      int id = WireFormat.schemaId(bytes);
      if (last == null || id != lastId) {
        last = byId.get(id, this::open);
        lastId = id;
      }
      return last.apply(bytes);
    }

    private Function<byte[], T> open(int id) {
      Schema writer = client.schemaOf(id);
      WireFormat.requireSupported(writer);
      Schema own = coder.getSchema();
      // Avro's reader does not compare names, and would fill another type's record with defaults.
      if (writer.getType() == Schema.Type.RECORD
          && own.getType() == Schema.Type.RECORD
          && !SchemaCompatibility.schemaNameEquals(own, writer)) {
        return bytes -> {
          throw new SerializationException(
              "Schema %d is a %s, which cannot be read as a %s"
                  .formatted(id, writer.getFullName(), own.getFullName()));
        };
      }
      DatumReader<T> reader = DatumReaders.of(writer, coder);
      return bytes -> datums.decode(bytes, reader);
    }
  }
}
