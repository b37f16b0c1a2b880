package dev.millrace.registry;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.ClientSettings;
import dev.millrace.internal.registry.RegistryClient;
import dev.millrace.internal.registry.RegistrySettings;
import java.time.Duration;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.specific.SpecificRecord;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serializer;

/**
 * Stands for a schema registry with Confluent's API, and makes what reads and writes Avro in its
 * wire format. It takes the settings of Confluent's serializers, such as {@code
 * schema.registry.url}, {@code basic.auth.user.info} and {@code auto.register.schemas}.
 *
 * <pre>{@code
 * SchemaRegistry registry = SchemaRegistry.of(options);
 * KafkaIO.<String, Order>read().withValueDeserializer(registry.specific(Order.class));
 * registry.writeValues(KafkaIO.<String, Order>write());
 * }</pre>
 *
 * <p>Each {@code of} connects to nothing. It throws Kafka's {@code ConfigException} if a setting of
 * the registry is missing, wrong or not supported.
 */
public final class SchemaRegistry {
  /** A wrong address looks just like a registry that is down, so a start does not wait for ever. */
  private static final Duration PATIENCE_AT_THE_START = Duration.ofMinutes(1);

  private final RegistrySettings settings;

  private SchemaRegistry(RegistrySettings settings) {
    this.settings = settings;
  }

  /** Takes the registry's address, or several with commas between them. */
  public static SchemaRegistry of(String url) {
    return of(Map.of(RegistrySettings.URL, url));
  }

  /** Takes the registry's settings from among a Kafka client's. */
  public static SchemaRegistry of(Map<String, ?> settings) {
    return new SchemaRegistry(new RegistrySettings(settings));
  }

  /**
   * Takes the registry's settings from the application's: {@code --kafkaPropertiesFile}, {@code
   * --kafkaSettings}, and under Spring Boot {@code spring.kafka.properties}.
   */
  public static SchemaRegistry of(PipelineOptions options) {
    return of(ClientSettings.given(options.as(MillraceOptions.class)));
  }

  /** Reads into a class that Avro has generated. */
  public <T extends SpecificRecord> RegistryDeserializer<T> specific(Class<T> type) {
    return deserializer(AvroCoder.specific(type));
  }

  /**
   * Reads generic records of the schema that is now the subject's latest. It asks the registry, and
   * waits up to a minute for one that is down.
   *
   * @throws IllegalArgumentException if there is no such subject, or its schema is no Avro record
   */
  public RegistryDeserializer<GenericRecord> generic(String subject) {
    return genericOf(subject, "latest");
  }

  /** Does the same for one version of the subject, so that every start has the same coder. */
  public RegistryDeserializer<GenericRecord> generic(String subject, int version) {
    if (version < 1) {
      throw new IllegalArgumentException(
          "A subject's versions start at 1, not at " + version + ".");
    }
    return genericOf(subject, Integer.toString(version));
  }

  private RegistryDeserializer<GenericRecord> genericOf(String subject, String version) {
    Schema schema;
    try {
      schema =
          new RegistryClient(settings, PATIENCE_AT_THE_START).version(subject, version).schema();
    } catch (SerializationException e) {
      throw new IllegalArgumentException(e.getMessage(), e);
    }
    if (schema.getType() != Schema.Type.RECORD) {
      throw new IllegalArgumentException(
          "The schema of subject %s is no record, but of type %s. Read it with deserializer(AvroCoder)."
              .formatted(subject, schema.getType().getName()));
    }
    return deserializer(AvroCoder.generic(schema));
  }

  /** Reads into the types of any Avro coder, with that coder's schema and conversions. */
  public <T> RegistryDeserializer<T> deserializer(AvroCoder<T> coder) {
    return new RegistryDeserializer<>(settings, coder);
  }

  /** Returns the write with this registry's serializer for its values, and with its settings. */
  public <K, V> KafkaIO.Write<K, V> writeValues(KafkaIO.Write<K, V> write) {
    // A setting that the serializer would refuse is refused here, before anything starts.
    serializer().close();
    return write
        .withValueSerializer(RegistrySerializer.type())
        .withProducerConfigUpdates(settings());
  }

  /** Returns a serializer of values, for a plain producer or a test's input topic. */
  public <T> Serializer<T> serializer() {
    Serializer<T> serializer = new RegistrySerializer<>();
    serializer.configure(settings(), false);
    return serializer;
  }

  /**
   * Returns the settings that a write needs beside {@link RegistrySerializer#type}. Secrets are in
   * a form that does not print, and that only that serializer can read.
   */
  public Map<String, Object> settings() {
    return settings.asMap();
  }
}
