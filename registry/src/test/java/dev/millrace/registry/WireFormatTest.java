package dev.millrace.registry;

import static org.assertj.core.api.Assertions.assertThat;

import io.apicurio.registry.resolver.ParsedSchemaImpl;
import io.apicurio.registry.resolver.SchemaLookupResult;
import io.apicurio.registry.resolver.SchemaParser;
import io.apicurio.registry.resolver.SchemaResolver;
import io.apicurio.registry.resolver.data.Record;
import io.apicurio.registry.resolver.strategy.ArtifactReference;
import io.apicurio.registry.resolver.strategy.ArtifactReferenceResolverStrategy;
import io.apicurio.registry.rest.client.RegistryClient;
import io.apicurio.registry.serde.avro.AvroKafkaDeserializer;
import io.apicurio.registry.serde.avro.AvroKafkaSerializer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;

/** Checks the bytes both ways against Apicurio's serializer and deserializer. */
class WireFormatTest {
  private final EmbeddedRegistry server = EmbeddedRegistry.start();

  @AfterProperty
  void stop() {
    server.close();
  }

  @Property(tries = 25, seed = "15")
  void eachSideReadsWhatTheOtherWrote(@ForAll String customer, @ForAll long cents) {
    server.register("other", Orders.V1);
    int id = server.register("orders-value", Orders.V2);
    SchemaRegistry registry = SchemaRegistry.of(server.url());
    GenericRecord order = Orders.of(Orders.V2, customer, cents);
    AvroKafkaSerializer<GenericRecord> writer = new AvroKafkaSerializer<>(new OneSchema(id));
    AvroKafkaDeserializer<GenericRecord> reader = new AvroKafkaDeserializer<>();
    reader.setSchemaResolver(new OneSchema(id));
    writer.configure(ApicurioSerdes.settings(), false);
    reader.configure(ApicurioSerdes.settings(), false);

    byte[] theirs = writer.serialize("orders", order);
    byte[] ours = registry.serializer().serialize("orders", order);

    assertThat(ours).isEqualTo(theirs);
    assertThat(registry.deserializer(AvroCoder.generic(Orders.V2)).deserialize("orders", theirs))
        .isEqualTo(order);
    assertThat(reader.deserialize("orders", ours)).isEqualTo(order);
  }

  /** Stands in for the calls to Apicurio's own API, which the embedded registry does not have. */
  private static final class OneSchema implements SchemaResolver<Schema, GenericRecord> {
    private final SchemaLookupResult<Schema> result;

    OneSchema(long id) {
      result =
          SchemaLookupResult.<Schema>builder()
              .contentId(id)
              .parsedSchema(new ParsedSchemaImpl<Schema>().setParsedSchema(Orders.V2))
              .build();
    }

    @Override
    public SchemaLookupResult<Schema> resolveSchema(Record<GenericRecord> data) {
      return result;
    }

    @Override
    public SchemaLookupResult<Schema> resolveSchemaByArtifactReference(
        ArtifactReference reference) {
      assertThat(reference.getContentId()).isEqualTo(result.getContentId());
      return result;
    }

    @Override
    public void setClient(RegistryClient client) {}

    @Override
    public void setArtifactResolverStrategy(
        ArtifactReferenceResolverStrategy<Schema, GenericRecord> strategy) {}

    @Override
    public SchemaParser<Schema, GenericRecord> getSchemaParser() {
      throw new UnsupportedOperationException();
    }

    @Override
    public void reset() {}

    @Override
    public void close() {}
  }
}
