package dev.millrace.internal.joins;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.CoderException;
import org.apache.beam.sdk.coders.StructuredCoder;

/** A coder whose bytes start with the version of their layout. */
abstract class VersionedCoder<T> extends StructuredCoder<T> {
  private static final int VERSION = 1;

  abstract void write(T value, OutputStream out) throws IOException;

  abstract T read(InputStream in) throws IOException;

  @Override
  public final void encode(T value, OutputStream out) throws IOException {
    out.write(VERSION);
    write(value, out);
  }

  @Override
  public final T decode(InputStream in) throws IOException {
    int version = in.read();
    if (version != VERSION) {
      throw new CoderException(
          ("A join has stored data of format %d, and this release reads format %d. Run the release"
                  + " of millrace-joins that wrote it, or a later one.")
              .formatted(version, VERSION));
    }
    return read(in);
  }

  @Override
  public final void verifyDeterministic() throws NonDeterministicException {
    for (Coder<?> values : getComponents()) {
      values.verifyDeterministic();
    }
  }
}
