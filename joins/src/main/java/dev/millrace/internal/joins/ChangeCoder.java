package dev.millrace.internal.joins;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.util.VarInt;

/** Encodes a change as three varints, for time, partition and offset, and a nullable value. */
final class ChangeCoder<V> extends VersionedCoder<Change<V>> {
  private final NullableCoder<V> values;

  ChangeCoder(Coder<V> values) {
    this.values = NullableCoder.of(values);
  }

  Coder<V> values() {
    return values.getValueCoder();
  }

  @Override
  void write(Change<V> change, OutputStream out) throws IOException {
    VarInt.encode(change.time(), out);
    VarInt.encode(change.partition(), out);
    VarInt.encode(change.offset(), out);
    values.encode(change.value(), out);
  }

  @Override
  Change<V> read(InputStream in) throws IOException {
    return new Change<>(
        VarInt.decodeLong(in), VarInt.decodeInt(in), VarInt.decodeLong(in), values.decode(in));
  }

  @Override
  public List<? extends Coder<?>> getCoderArguments() {
    return List.of(values());
  }
}
