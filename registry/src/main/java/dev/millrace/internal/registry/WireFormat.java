package dev.millrace.internal.registry;

import java.nio.ByteBuffer;
import org.apache.avro.Schema;
import org.apache.kafka.common.errors.SerializationException;

/**
 * A record is a zero byte, the id of the writer's schema in four big-endian bytes, and the datum.
 */
public final class WireFormat {
  public static final int HEADER_BYTES = 5;

  private WireFormat() {}

  static byte[] header(int id) {
    return ByteBuffer.allocate(HEADER_BYTES).put((byte) 0).putInt(id).array();
  }

  /**
   * Returns the id of the schema that wrote a record.
   *
   * @throws SerializationException if the record is not in this format
   */
  public static int schemaId(byte[] record) {
    if (record.length < HEADER_BYTES) {
      throw new SerializationException(
          "The schema registry's wire format has at least 5 bytes, but this has " + record.length);
    }
    if (record[0] != 0) {
      throw new SerializationException(
          "Unknown magic byte 0x%02X. The schema registry's wire format starts with 0x00"
              .formatted(record[0]));
    }
    return ByteBuffer.wrap(record).getInt(1);
  }

  /** Refuses the one schema whose datum the format does not write as Avro does. */
  public static void requireSupported(Schema schema) {
    if (schema.getType() == Schema.Type.BYTES) {
      throw new SerializationException(
          "A schema that is only \"bytes\" is not supported. Put the bytes in a record's field");
    }
  }
}
