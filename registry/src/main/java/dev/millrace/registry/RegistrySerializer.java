package dev.millrace.registry;

import dev.millrace.internal.datum.DatumEncoder;
import dev.millrace.internal.registry.RegistrySettings;
import dev.millrace.internal.registry.WriterSchemas;
import java.util.Map;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Writes generated, generic and reflected values in a schema registry's wire format, each with its
 * own schema. It takes the registry's settings from its producer's. Null stays null, which is a
 * tombstone. Several threads may share one instance.
 *
 * @see SchemaRegistry#writeValues
 */
public final class RegistrySerializer<T> implements Serializer<T> {
  private final DatumEncoder<T> encoder = new DatumEncoder<>(null);
  private @Nullable WriterSchemas<T> schemas;

  /** Makes a serializer, which must then be configured. */
  public RegistrySerializer() {}

  /** Returns this class, with the type that KafkaIO's {@code withValueSerializer} asks for. */
  @SuppressWarnings("unchecked")
  public static <T> Class<? extends Serializer<T>> type() {
    return (Class<? extends Serializer<T>>) (Class<?>) RegistrySerializer.class;
  }

  /**
   * {@inheritDoc}
   *
   * @throws org.apache.kafka.common.config.ConfigException if a setting of the registry is missing,
   *     wrong or not supported
   */
  @Override
  public synchronized void configure(Map<String, ?> configs, boolean isKey) {
    schemas = new WriterSchemas<>(new RegistrySettings(configs), isKey);
  }

  /**
   * {@inheritDoc} The first value of each schema waits for the registry, if that is down.
   *
   * @throws org.apache.kafka.common.errors.SerializationException if the value does not fit its
   *     schema, or the registry refuses or lacks that schema
   */
  @Override
  public synchronized byte @Nullable [] serialize(String topic, @Nullable T value) {
    if (schemas == null) {
      throw new IllegalStateException(
          "Call configure() first, or use SchemaRegistry.serializer().");
    }
    if (value == null) {
      return null;
    }
    WriterSchemas.Target<T> target = schemas.target(topic, encoder.formatOf(topic, value));
    return encoder.encode(topic, target.header(), target.writer(), value);
  }
}
