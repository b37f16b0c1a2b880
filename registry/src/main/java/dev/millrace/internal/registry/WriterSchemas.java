package dev.millrace.internal.registry;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.millrace.internal.datum.DatumEncoder;
import dev.millrace.internal.evolution.DatumReaders;
import dev.millrace.internal.registry.RegistryClient.Registered;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.SerializationException;

/**
 * Chooses the registered schema under which values are written to a topic. It is for one thread.
 */
public final class WriterSchemas<T> {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final RegistrySettings settings;
  private final boolean isKey;
  private final RegistryClient client;
  private final Cache<Key<T>, Target<T>> targets =
      Caffeine.newBuilder().maximumSize(10_000).build();

  private record Key<T>(String topic, DatumEncoder.Format<T> format) {}

  /** Holds a record's header, and what writes a datum of the schema that the header names. */
  public record Target<T>(byte[] header, DatumWriter<T> writer) {}

  public WriterSchemas(RegistrySettings settings, boolean isKey) {
    this.settings = settings;
    this.isKey = isKey;
    this.client = new RegistryClient(settings, null);
    if (settings.flag("auto.register.schemas")
        && (settings.flag("use.latest.version") || settings.number("use.schema.id") >= 0)) {
      throw new ConfigException(
          "use.latest.version and use.schema.id need auto.register.schemas=false.");
    }
  }

  public Target<T> target(String topic, DatumEncoder.Format<T> format) {
    return targets.get(new Key<>(topic, format), this::find);
  }

  private Target<T> find(Key<T> key) {
    Schema own = key.format().schema();
    WireFormat.requireSupported(own);
    String subject = settings.subjectStrategy(isKey).subject(key.topic(), isKey, own);
    int fixedId = settings.number("use.schema.id");
    if (fixedId >= 0) {
      return converting(key.format(), new Registered(fixedId, client.schemaOf(fixedId)));
    }
    if (settings.flag("use.latest.version")) {
      return converting(key.format(), client.version(subject, "latest"));
    }
    Schema named = settings.flag("avro.remove.java.properties") ? withoutJavaProperties(own) : own;
    int id =
        settings.flag("auto.register.schemas")
            ? client.register(subject, named)
            : client.lookUp(subject, named);
    return new Target<>(WireFormat.header(id), key.format().writer());
  }

  /** Avro writes fields by position, so a value of another schema must first be resolved. */
  private Target<T> converting(DatumEncoder.Format<T> format, Registered target) {
    byte[] header = WireFormat.header(target.id());
    if (SchemaNormalization.toParsingForm(format.schema())
        .equals(SchemaNormalization.toParsingForm(target.schema()))) {
      return new Target<>(header, format.writer());
    }
    List<SchemaCompatibility.Incompatibility> obstacles =
        SchemaCompatibility.checkReaderWriterCompatibility(target.schema(), format.schema())
            .getResult()
            .getIncompatibilities();
    if (!obstacles.isEmpty()) {
      throw new SerializationException(
          "A %s cannot be written with the registry's schema %d: %s at %s"
              .formatted(
                  format.schema().getFullName(),
                  target.id(),
                  obstacles.get(0).getType(),
                  obstacles.get(0).getLocation()));
    }
    return new Target<>(header, new Converter<>(format, target.schema()));
  }

  /**
   * The code generator adds these properties, so a schema that was registered from its file lacks
   * them.
   */
  private static Schema withoutJavaProperties(Schema schema) {
    try {
      JsonNode json = JSON.readTree(schema.toString());
      removeJavaProperties(json);
      return new Schema.Parser().parse(json.toString());
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void removeJavaProperties(JsonNode json) {
    if (json instanceof ObjectNode object) {
      object.remove("avro.java.string");
    }
    json.forEach(WriterSchemas::removeJavaProperties);
  }

  private static final class Converter<T> implements DatumWriter<T> {
    private final DatumWriter<T> own;
    private final DatumReader<Object> resolver;
    private final DatumWriter<Object> target;

    Converter(DatumEncoder.Format<T> format, Schema targetSchema) {
      GenericData model = new GenericData();
      own = format.writer();
      resolver =
          DatumReaders.withExactArrays(
              new GenericDatumReader<>(format.schema(), targetSchema, model));
      target = new GenericDatumWriter<>(targetSchema, model);
    }

    @Override
    public void setSchema(Schema schema) {
      throw new UnsupportedOperationException("Both schemas are fixed.");
    }

    @Override
    public void write(T value, Encoder out) throws IOException {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      own.write(value, EncoderFactory.get().directBinaryEncoder(bytes, null));
      target.write(
          resolver.read(null, DecoderFactory.get().binaryDecoder(bytes.toByteArray(), null)), out);
    }
  }
}
