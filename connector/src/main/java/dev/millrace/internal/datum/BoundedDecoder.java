package dev.millrace.internal.datum;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.avro.SystemLimitException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import org.jspecify.annotations.Nullable;

/**
 * Decodes one Kafka record at a time, and refuses a length or a count that the record is too short
 * for. Avro's own decoder allocates whatever a damaged record claims.
 */
final class BoundedDecoder extends Decoder {
  /** An item takes at least a byte, unless its type is null or a record with no fields. */
  private static final int MOST_EMPTY_ITEMS = 100_000;

  private final Utf8 scratch = new Utf8();
  private BinaryDecoder in = DecoderFactory.get().binaryDecoder(new byte[0], null);
  private int datumBytes;
  private long itemsLeft;

  /** Turns to the datum that runs from the offset to the record's end. */
  void open(byte[] record, int offset) {
    datumBytes = record.length - offset;
    itemsLeft = (long) datumBytes + MOST_EMPTY_ITEMS;
    in = DecoderFactory.get().binaryDecoder(record, offset, datumBytes, in);
  }

  boolean isEnd() throws IOException {
    return in.isEnd();
  }

  private int readLength() throws IOException {
    long length = in.readLong();
    if (length < 0 || length > datumBytes) {
      throw new IOException(
          "A datum of %d bytes claims a field of %d".formatted(datumBytes, length));
    }
    return (int) length;
  }

  private long counted(long items) throws IOException {
    if (items < 0 || items > itemsLeft) {
      throw new IOException(
          "A datum of %d bytes claims %d more items".formatted(datumBytes, items));
    }
    itemsLeft -= items;
    return items;
  }

  @Override
  public Utf8 readString(@Nullable Utf8 old) throws IOException {
    int length = readLength();
    Utf8 text = (old == null ? new Utf8() : old).setByteLength(length);
    in.readFixed(text.getBytes(), 0, length);
    return text;
  }

  @Override
  public String readString() throws IOException {
    return readString(scratch).toString();
  }

  @Override
  public ByteBuffer readBytes(@Nullable ByteBuffer old) throws IOException {
    byte[] bytes = new byte[SystemLimitException.checkMaxBytesLength(readLength())];
    in.readFixed(bytes);
    return ByteBuffer.wrap(bytes);
  }

  @Override
  public void skipString() throws IOException {
    skipBytes();
  }

  @Override
  public void skipBytes() throws IOException {
    in.skipFixed(readLength());
  }

  @Override
  public long readArrayStart() throws IOException {
    return counted(in.readArrayStart());
  }

  @Override
  public long arrayNext() throws IOException {
    return counted(in.arrayNext());
  }

  @Override
  public long readMapStart() throws IOException {
    return counted(in.readMapStart());
  }

  @Override
  public long mapNext() throws IOException {
    return counted(in.mapNext());
  }

  /**
   * A block with a negative count has its size next. Avro would follow a negative size in a loop.
   */
  @Override
  public long skipArray() throws IOException {
    long items = in.readLong();
    while (items < 0) {
      skipBytes();
      items = in.readLong();
    }
    return counted(items);
  }

  @Override
  public long skipMap() throws IOException {
    return skipArray();
  }

  @Override
  public void readNull() throws IOException {
    in.readNull();
  }

  @Override
  public boolean readBoolean() throws IOException {
    return in.readBoolean();
  }

  @Override
  public int readInt() throws IOException {
    return in.readInt();
  }

  @Override
  public long readLong() throws IOException {
    return in.readLong();
  }

  @Override
  public float readFloat() throws IOException {
    return in.readFloat();
  }

  @Override
  public double readDouble() throws IOException {
    return in.readDouble();
  }

  @Override
  public void readFixed(byte[] bytes, int start, int length) throws IOException {
    in.readFixed(bytes, start, length);
  }

  @Override
  public void skipFixed(int length) throws IOException {
    in.skipFixed(length);
  }

  @Override
  public int readEnum() throws IOException {
    return in.readEnum();
  }

  @Override
  public int readIndex() throws IOException {
    return in.readIndex();
  }
}
