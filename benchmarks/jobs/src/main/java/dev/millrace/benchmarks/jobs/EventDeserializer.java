package dev.millrace.benchmarks.jobs;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.kafka.common.serialization.Deserializer;

/** Reads bare Avro field by field, so that schema resolution does not dilute the engines' costs. */
public final class EventDeserializer implements Deserializer<Event> {
  @Override
  public Event deserialize(String topic, byte[] bytes) {
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(bytes, null);
    try {
      return new Event(
          in.readLong(), in.readString(), in.readLong(), in.readString(), in.readString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
