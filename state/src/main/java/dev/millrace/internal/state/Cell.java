package dev.millrace.internal.state;

import dev.millrace.internal.bytes.ByteWriter;
import org.apache.beam.sdk.coders.Coder;
import org.jspecify.annotations.Nullable;

/**
 * The row of one piece of state.
 *
 * @param buffer shared, and free between calls
 */
record Cell(Storage storage, byte[] key, ByteWriter buffer) {
  byte @Nullable [] get() {
    return storage.rows().get(key);
  }

  void put(byte[] value) {
    storage.rows().put(key, value);
  }

  <T> byte[] encode(Coder<T> coder, @Nullable T value) {
    return buffer.reset().value(coder, value).toArray();
  }
}
