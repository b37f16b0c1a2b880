package dev.millrace.internal.evolution;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DecoderFactory;
import org.apache.beam.sdk.extensions.avro.coders.AvroCoder;
import org.apache.beam.sdk.util.VarInt;
import org.jspecify.annotations.Nullable;

/**
 * Writes the number of its schema as a varint, and then what {@link AvroCoder} writes. It is an
 * AvroCoder itself so that it fits the fields of other coders.
 */
final class NumberedAvroCoder<T> extends AvroCoder<T> {
  private static final long serialVersionUID = 1L;

  private final WriterSchemas schemas;
  private final int number;
  private transient volatile @Nullable DatumReader<T> ownReader;
  private transient volatile @Nullable Map<Integer, DatumReader<T>> resolvers;

  NumberedAvroCoder(AvroCoder<T> plain, WriterSchemas schemas) {
    super(plain.getDatumFactory(), plain.getSchema());
    this.schemas = schemas;
    this.number = schemas.numberOf(plain.getSchema());
  }

  @Override
  public void encode(T value, OutputStream out) throws IOException {
    if (number < 0) {
      throw new IllegalStateException(
          ("A value of the Avro schema %s is to be stored, but the pipeline did not"
                  + " declare that schema"
                  + " when it was built. Give each StateSpec its coder at construction.")
              .formatted(getSchema().getFullName()));
    }
    VarInt.encode(number, out);
    super.encode(value, out);
  }

  @Override
  public T decode(InputStream in) throws IOException {
    int written = VarInt.decodeInt(in);
    // A direct decoder does not read ahead, into whatever follows the value.
    BinaryDecoder decoder = DecoderFactory.get().directBinaryDecoder(in, null);
    return (written == number ? ownReader() : resolver(written)).read(null, decoder);
  }

  private DatumReader<T> ownReader() throws IOException {
    DatumReader<T> known = ownReader;
    if (known == null) {
      known = FastReaders.of(this).orElseGet(() -> DatumReaders.of(getSchema(), this));
      ownReader = known;
    }
    return known;
  }

  private DatumReader<T> resolver(int written) {
    Map<Integer, DatumReader<T>> known = resolvers;
    if (known == null) {
      known = new ConcurrentHashMap<>();
      resolvers = known;
    }
    return known.computeIfAbsent(written, n -> DatumReaders.of(schemas.get(n), this));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof NumberedAvroCoder<?> that
        && number == that.number
        && super.equals(that);
  }

  @Override
  public int hashCode() {
    return 31 * super.hashCode() + number;
  }
}
