package dev.millrace.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.kafka.common.errors.SerializationException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class EmbeddedRegistryTest extends RegistryContract {
  private final EmbeddedRegistry server = EmbeddedRegistry.start();

  @AfterEach
  void stop() {
    server.close();
  }

  @Override
  String url() {
    return server.url();
  }

  @Override
  void requireBackwardCompatibility() {
    // The embedded registry always does.
  }

  @Test
  void damagedBytesAreTheRecordsFault() {
    byte[] good = write(Orders.of(Orders.V1, "ann", 500));
    RegistryDeserializer<GenericRecord> reader = registry().generic(subject);

    assertThatThrownBy(() -> reader.deserialize(topic, "{\"cents\":5}".getBytes(UTF_8)))
        .isInstanceOf(SerializationException.class)
        .hasMessageContaining("magic byte 0x7B");
    assertThatThrownBy(() -> reader.deserialize(topic, new byte[] {0, -1, 0, 0, 0}))
        .isInstanceOf(SerializationException.class);
    for (int length = 0; length < good.length + 3; length++) {
      byte[] bytes = Arrays.copyOf(good, length);
      if (length != good.length) {
        assertThatThrownBy(() -> reader.deserialize(topic, bytes))
            .isInstanceOf(SerializationException.class);
      }
    }
    assertThat(reader.deserialize(topic, good)).isEqualTo(Orders.of(Orders.V1, "ann", 500));
  }

  @Test
  void aRecordOfAnotherTypeIsNotMistakenForOurs() {
    byte[] refund = write(Orders.of(Orders.REFUND, "ann", 5));

    assertThatThrownBy(
            () -> registry().deserializer(AvroCoder.generic(Orders.V1)).deserialize(topic, refund))
        .isInstanceOf(SerializationException.class)
        .hasMessageContaining("is a shop.Refund");
  }

  @Test
  void anIdThatWasUnknownIsReadOnceItIsRegistered() {
    byte[] bytes = {0, 0, 0, 0, 1, 2, 'a', 10};
    RegistryDeserializer<GenericRecord> reader =
        registry().deserializer(AvroCoder.generic(Orders.V1));
    assertThatThrownBy(() -> reader.deserialize(topic, bytes))
        .isInstanceOf(SerializationException.class);

    server.register(subject, Orders.V1);

    assertThat(reader.deserialize(topic, bytes)).isEqualTo(Orders.of(Orders.V1, "a", 5));
  }

  @Test
  void theCodeGeneratorsPropertiesCanBeLeftOutOfALookUp() {
    int id = server.register(subject, Orders.V1);
    Schema generated = new Schema.Parser().parse(Orders.V1.toString());
    GenericData.setStringType(
        generated.getField("customer").schema(), GenericData.StringType.String);

    byte[] bytes =
        write(
            Orders.of(generated, "ann", 5),
            "auto.register.schemas",
            "false",
            "avro.remove.java.properties",
            "true");

    assertThat(ByteBuffer.wrap(bytes).getInt(1)).isEqualTo(id);
  }
}
