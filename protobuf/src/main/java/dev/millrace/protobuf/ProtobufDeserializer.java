package dev.millrace.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Message;
import java.io.IOException;
import java.util.Map;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderRegistry;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.extensions.protobuf.ProtoCoder;
import org.apache.beam.sdk.io.kafka.DeserializerProvider;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads messages of one generated class, and gives KafkaIO their coder. A tombstone gives null.
 *
 * <pre>{@code
 * KafkaIO.<String, Order>read().withValueDeserializer(ProtobufDeserializer.of(Order.class))
 * }</pre>
 */
public final class ProtobufDeserializer<T extends Message>
    implements Deserializer<T>, DeserializerProvider<T> {
  private static final long serialVersionUID = 1;
  private static final int SCHEMA_ID_BYTES = 4;

  private final ProtoCoder<T> coder;
  private final boolean registryFormat;
  private transient @Nullable Message prototype;

  private ProtobufDeserializer(Class<T> type, boolean registryFormat) {
    this.coder = ProtoCoder.of(type);
    this.registryFormat = registryFormat;
  }

  /** Reads a message's plain bytes. */
  public static <T extends Message> ProtobufDeserializer<T> of(Class<T> type) {
    return new ProtobufDeserializer<>(type, false);
  }

  /**
   * Reads what a schema registry's Protobuf serializer wrote. The class can read every version of
   * its message, so the registry is not asked, and the record's type is not checked.
   */
  public static <T extends Message> ProtobufDeserializer<T> ofRegistryFormat(Class<T> type) {
    return new ProtobufDeserializer<>(type, true);
  }

  /**
   * {@inheritDoc}
   *
   * @throws SerializationException if the bytes are no such message
   */
  @Override
  public @Nullable T deserialize(String topic, byte @Nullable [] bytes) {
    if (bytes == null) {
      return null;
    }
    if (prototype == null) {
      prototype = defaultInstance();
    }
    try {
      int start = registryFormat ? headerBytes(bytes) : 0;
      return coder
          .getMessageType()
          .cast(prototype.getParserForType().parseFrom(bytes, start, bytes.length - start));
    } catch (IOException e) {
      boolean framed = !registryFormat && bytes.length > 0 && bytes[0] == 0;
      throw new SerializationException(
          "The bytes cannot be read as %s: %s%s"
              .formatted(
                  coder.getMessageType().getName(),
                  e.getMessage(),
                  framed
                      ? " If a schema registry's serializer wrote them, use ofRegistryFormat."
                      : ""),
          e);
    }
  }

  private Message defaultInstance() {
    try {
      return (Message) coder.getMessageType().getMethod("getDefaultInstance").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(coder.getMessageType() + " is no class that protoc has generated.", e);
    }
  }

  /**
   * The header is a zero byte, the schema's id, and the path to the message within its file. The
   * path is a count and that many indexes, each a zigzag varint.
   */
  private static int headerBytes(byte[] bytes) throws IOException {
    CodedInputStream in = CodedInputStream.newInstance(bytes);
    if (in.readRawByte() != 0) {
      throw new IOException(
          "Unknown magic byte. The schema registry's wire format starts with 0x00.");
    }
    in.skipRawBytes(SCHEMA_ID_BYTES);
    int indexes = in.readSInt32();
    if (indexes < 0) {
      throw new IOException("The header has a negative count of message indexes.");
    }
    for (int i = 0; i < indexes; i++) {
      in.readSInt32();
    }
    return in.getTotalBytesRead();
  }

  @Override
  public Deserializer<T> getDeserializer(Map<String, ?> configs, boolean isKey) {
    return new ProtobufDeserializer<>(coder.getMessageType(), registryFormat);
  }

  /** Returns Beam's {@link ProtoCoder}, made nullable for tombstones. */
  @Override
  public Coder<T> getCoder(CoderRegistry registry) {
    return NullableCoder.of(coder);
  }
}
