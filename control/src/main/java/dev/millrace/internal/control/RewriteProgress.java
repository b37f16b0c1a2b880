package dev.millrace.internal.control;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.bytes.Formats;

/**
 * Says how far the holder of a {@link Claim} has come, and that it is alive. It is stored as a
 * version byte, a count that sets it apart from the one before, the percentage and the text.
 *
 * @param beat rises with each record of one process
 */
public record RewriteProgress(long beat, int percent, String text) {
  public static final String KEY = "rewrite";
  private static final byte VERSION = 1;

  public byte[] encode() {
    return new ByteWriter().u8(VERSION).varint(beat).varint(percent).text(text).toArray();
  }

  static RewriteProgress decode(byte[] value) {
    ByteReader in = new ByteReader(value);
    Formats.check("The progress of a rescale or restore", in.u8(), VERSION);
    return new RewriteProgress(in.varint(), in.count(), in.text());
  }
}
