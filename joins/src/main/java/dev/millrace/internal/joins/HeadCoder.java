package dev.millrace.internal.joins;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.util.VarInt;

/**
 * Encodes a head in varints. The first is 0 if it is empty, and otherwise 1 more than the number of
 * its own entries. The oldest time and the newest's distance from it follow, and then each entry's
 * distance, length and bytes.
 */
final class HeadCoder<T> extends VersionedCoder<Head<T>> {
  private final Coder<T> values;

  HeadCoder(Coder<T> values) {
    this.values = values;
  }

  @Override
  void write(Head<T> head, OutputStream out) throws IOException {
    VarInt.encode(head.isEmpty() ? 0 : head.entries.size() + 1, out);
    if (head.isEmpty()) {
      return;
    }
    VarInt.encode(head.oldest, out);
    VarInt.encode(head.newest - head.oldest, out);
    for (Entry<T> entry : head.entries) {
      VarInt.encode(entry.time() - head.oldest, out);
      ByteArrayCoder.of().encode(entry.encode(values), out);
    }
  }

  @Override
  Head<T> read(InputStream in) throws IOException {
    Head<T> head = new Head<>();
    int count = VarInt.decodeInt(in) - 1;
    if (count >= 0) {
      head.oldest = VarInt.decodeLong(in);
      head.newest = head.oldest + VarInt.decodeLong(in);
    }
    for (int i = 0; i < count; i++) {
      long time = head.oldest + VarInt.decodeLong(in);
      head.entries.add(new Entry<>(time, ByteArrayCoder.of().decode(in), values));
    }
    return head;
  }

  @Override
  public List<? extends Coder<?>> getCoderArguments() {
    return List.of(values);
  }
}
