package dev.millrace.internal.joins;

import static dev.millrace.internal.joins.EventTime.NEVER;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.util.VarInt;

/**
 * Encodes each side as its head and its undecided time, and then the time that has passed. A time
 * is the byte 0 if there is none, and otherwise the byte 1 and a varint.
 */
final class SidesCoder<L, R> extends VersionedCoder<Sides<L, R>> {
  private final HeadCoder<L> left;
  private final HeadCoder<R> right;

  SidesCoder(Coder<L> left, Coder<R> right) {
    this.left = new HeadCoder<>(left);
    this.right = new HeadCoder<>(right);
  }

  @Override
  void write(Sides<L, R> sides, OutputStream out) throws IOException {
    left.write(sides.left.head, out);
    writeTime(sides.left.undecided, NEVER, out);
    right.write(sides.right.head, out);
    writeTime(sides.right.undecided, NEVER, out);
    writeTime(sides.passed, -NEVER, out);
  }

  @Override
  Sides<L, R> read(InputStream in) throws IOException {
    return new Sides<>(
        new Sides.Side<>(left.read(in), readTime(NEVER, in)),
        new Sides.Side<>(right.read(in), readTime(NEVER, in)),
        readTime(-NEVER, in));
  }

  private static void writeTime(long time, long none, OutputStream out) throws IOException {
    out.write(time == none ? 0 : 1);
    if (time != none) {
      VarInt.encode(time, out);
    }
  }

  private static long readTime(long none, InputStream in) throws IOException {
    return in.read() == 0 ? none : VarInt.decodeLong(in);
  }

  @Override
  public List<? extends Coder<?>> getCoderArguments() {
    return List.of(left, right);
  }
}
