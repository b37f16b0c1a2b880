package dev.millrace.protobuf;

import com.google.protobuf.Message;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** Writes a message's plain bytes. Null stays null, which is a tombstone. */
public final class ProtobufSerializer<T extends Message> implements Serializer<T> {
  /** Makes a serializer, which has no settings. */
  public ProtobufSerializer() {}

  /** Returns this class, with the type that KafkaIO's {@code withValueSerializer} asks for. */
  @SuppressWarnings("unchecked")
  public static <T extends Message> Class<? extends Serializer<T>> type() {
    return (Class<? extends Serializer<T>>) (Class<?>) ProtobufSerializer.class;
  }

  @Override
  public byte @Nullable [] serialize(String topic, @Nullable T message) {
    return message == null ? null : message.toByteArray();
  }
}
