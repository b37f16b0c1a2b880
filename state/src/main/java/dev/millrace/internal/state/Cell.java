package dev.millrace.internal.state;

import dev.millrace.internal.bytes.ByteWriter;
import org.apache.beam.sdk.coders.Coder;
import org.jspecify.annotations.Nullable;

/**
 * The row that holds one piece of Beam state.
 *
 * @param buffer a buffer that all cells share, so its content lasts only for one call
 * @param route what {@link KeyRoutes} keeps beside the cell, or null if its key needs nothing
 */
record Cell(Storage storage, byte[] key, ByteWriter buffer, byte @Nullable [] route) {
  byte @Nullable [] get() {
    return storage.rows().get(key);
  }

  void put(byte[] value) {
    storage.rows().put(key, value);
    if (route != null && storage.rows().get(KeyRoutes.rowOf(key)) == null) {
      storage.rows().put(KeyRoutes.rowOf(key), route);
    }
  }

  void delete() {
    storage.rows().delete(key);
    if (route != null) {
      storage.rows().delete(KeyRoutes.rowOf(key));
    }
  }

  <T> byte[] encode(Coder<T> coder, @Nullable T value) {
    return buffer.reset().value(coder, value).toArray();
  }
}
