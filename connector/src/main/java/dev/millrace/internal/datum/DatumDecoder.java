package dev.millrace.internal.datum;

import dev.millrace.internal.avro.AllowList;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.io.DatumReader;

/** Reads the datum that fills a Kafka record after its header. It is for one thread. */
public final class DatumDecoder {
  private final int headerBytes;
  private final Schema readerSchema;
  private final BoundedDecoder decoder = new BoundedDecoder();

  public DatumDecoder(int headerBytes, Schema readerSchema) {
    this.headerBytes = headerBytes;
    this.readerSchema = readerSchema;
  }

  /**
   * Returns the datum.
   *
   * @throws org.apache.kafka.common.errors.SerializationException if the bytes are damaged, or do
   *     not resolve to the reader's schema
   */
  public <T> T decode(byte[] bytes, DatumReader<T> reader) {
    try {
      decoder.open(bytes, headerBytes);
      T value = reader.read(null, decoder);
      if (!decoder.isEnd()) {
        throw new IOException("Bytes are left over after the record");
      }
      return value;
    } catch (IOException | RuntimeException e) {
      throw AllowList.orBadRecord("The bytes cannot be read as " + readerSchema.getFullName(), e);
    }
  }
}
