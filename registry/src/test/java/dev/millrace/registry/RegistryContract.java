package dev.millrace.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serializer;
import org.junit.jupiter.api.Test;

/** What must hold against any registry. It runs on the embedded one, and on a real server. */
abstract class RegistryContract {
  final String topic = "orders-" + UUID.randomUUID();
  final String subject = topic + "-value";

  abstract String url();

  SchemaRegistry registry(String... settings) {
    Map<String, String> all = new HashMap<>(Map.of("schema.registry.url", url()));
    for (int i = 0; i < settings.length; i += 2) {
      all.put(settings[i], settings[i + 1]);
    }
    return SchemaRegistry.of(all);
  }

  byte[] write(GenericRecord order, String... settings) {
    return registry(settings).serializer().serialize(topic, order);
  }

  @Test
  void aReaderFollowsAWriterThatChangesItsSchemaMidstream() {
    byte[] old = write(Orders.of(Orders.V1, "ann", 5));
    RegistryDeserializer<GenericRecord> reader =
        registry().deserializer(AvroCoder.generic(Orders.V2));
    assertThat(reader.deserialize(topic, old)).isEqualTo(Orders.of(Orders.V2, "ann", 5L));

    byte[] next = write(Orders.of(Orders.V2, "bob", 7L));

    assertThat(reader.deserialize(topic, next)).isEqualTo(Orders.of(Orders.V2, "bob", 7L));
    assertThat(reader.deserialize(topic, old)).isEqualTo(Orders.of(Orders.V2, "ann", 5L));
    assertThat(reader.deserialize(topic, (byte[]) null)).isNull();
  }

  @Test
  void theCoderFollowsFromTheSubject() {
    write(Orders.of(Orders.V1, "ann", 5));
    write(Orders.of(Orders.V2, "bob", 7L));

    assertThat(registry().generic(subject).coder().getSchema()).isEqualTo(Orders.V2);
    assertThat(registry().generic(subject, 1).coder().getSchema()).isEqualTo(Orders.V1);
    assertThatThrownBy(() -> registry().generic(subject, 3))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("version 3 of subject " + subject);
    assertThatThrownBy(() -> registry().generic("no such subject"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("no such subject");
  }

  @Test
  void anUnknownIdIsTheRecordsFault() {
    RegistryDeserializer<GenericRecord> reader =
        registry().deserializer(AvroCoder.generic(Orders.V1));

    assertThatThrownBy(() -> reader.deserialize(topic, new byte[] {0, 0, 1, 0, 0, 2}))
        .isInstanceOf(SerializationException.class)
        .hasNoCause()
        .hasMessageContaining("id 65536");
  }

  @Test
  void aWrongPathIsNotTheRecordsFault() {
    byte[] bytes = write(Orders.of(Orders.V1, "ann", 5));
    RegistryDeserializer<GenericRecord> reader =
        SchemaRegistry.of(url() + "/wrong").deserializer(AvroCoder.generic(Orders.V1));

    assertThatThrownBy(() -> reader.deserialize(topic, bytes))
        .isInstanceOf(NetworkException.class)
        .hasMessageContaining("Check schema.registry.url");
  }

  @Test
  void withoutAutoRegistrationOnlyARegisteredSchemaIsWritten() {
    GenericRecord order = Orders.of(Orders.V1, "ann", 5);
    assertThatThrownBy(() -> write(order, "auto.register.schemas", "false"))
        .isInstanceOf(SerializationException.class)
        .hasMessageContaining("auto.register.schemas=false");

    byte[] registered = write(order);

    assertThat(write(order, "auto.register.schemas", "false")).isEqualTo(registered);
    assertThatThrownBy(
            () -> write(Orders.of(Orders.V2, "bob", 7L), "auto.register.schemas", "false"))
        .isInstanceOf(SerializationException.class)
        .hasMessageContaining(subject);
  }

  @Test
  void aValueIsConvertedToTheLatestVersionOrToAnId() {
    byte[] latest = write(Orders.of(Orders.V2, "ann", 5L));
    GenericRecord old = Orders.of(Orders.V1, "ann", 5);
    String id = Integer.toString(ByteBuffer.wrap(latest).getInt(1));

    assertThat(write(old, "auto.register.schemas", "false", "use.latest.version", "true"))
        .isEqualTo(latest);
    assertThat(write(old, "auto.register.schemas", "false", "use.schema.id", id)).isEqualTo(latest);
    assertThatThrownBy(
            () ->
                write(
                    Orders.of(Orders.INCOMPATIBLE, "ann", "5"),
                    "auto.register.schemas",
                    "false",
                    "use.schema.id",
                    id))
        .isInstanceOf(SerializationException.class)
        .hasMessageContaining("TYPE_MISMATCH");
  }

  @Test
  void anArrayOfDoublesIsReadWithItsPrecision() {
    GenericRecord track = track(SchemaBuilder.record("Track").fields());

    GenericRecord read =
        registry()
            .deserializer(AvroCoder.generic(track.getSchema()))
            .deserialize(topic, write(track));

    assertThat(read.get("points")).hasToString("[40.001]");
  }

  @Test
  void anArrayOfDoublesIsConvertedWithItsPrecision() {
    byte[] latest = write(track(SchemaBuilder.record("Track").fields().optionalInt("added")));
    GenericRecord old = track(SchemaBuilder.record("Track").fields());

    assertThat(write(old, "auto.register.schemas", "false", "use.latest.version", "true"))
        .isEqualTo(latest);
  }

  private static GenericRecord track(SchemaBuilder.FieldAssembler<Schema> fields) {
    Schema schema =
        fields.name("points").type().array().items().doubleType().noDefault().endRecord();
    return new GenericRecordBuilder(schema).set("points", List.of(40.001)).build();
  }

  @Test
  void anIncompatibleSchemaIsRefused() throws Exception {
    write(Orders.of(Orders.V1, "ann", 5));
    requireBackwardCompatibility();

    assertThatThrownBy(() -> write(Orders.of(Orders.INCOMPATIBLE, "ann", "5")))
        .isInstanceOf(SerializationException.class)
        .hasMessageContaining("cannot take schema shop.Order into subject " + subject);
  }

  abstract void requireBackwardCompatibility() throws Exception;

  @Test
  void subjectsAreNamedByTheStrategy() {
    write(
        Orders.of(Orders.REFUND, "ann", 5),
        "value.subject.name.strategy",
        "io.confluent.kafka.serializers.subject.RecordNameStrategy");
    write(Orders.of(Orders.V1, "ann", 5), "value.subject.name.strategy", "TopicRecordNameStrategy");
    Serializer<String> keys = new RegistrySerializer<>();
    keys.configure(registry().settings(), true);
    byte[] key = keys.serialize(topic, "ann");

    assertThat(registry().generic("shop.Refund").coder().getSchema()).isEqualTo(Orders.REFUND);
    assertThat(registry().generic(topic + "-shop.Order").coder().getSchema()).isEqualTo(Orders.V1);
    assertThatThrownBy(() -> registry().generic(topic + "-key"))
        .hasMessageContaining("of type string");
    assertThat(registry().deserializer(AvroCoder.of(String.class)).deserialize(topic, key))
        .isEqualTo("ann");
  }
}
