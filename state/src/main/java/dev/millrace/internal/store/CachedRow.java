package dev.millrace.internal.store;

import org.jspecify.annotations.Nullable;

/** What the cache knows of a row, and how that differs from the changelog and the disk. */
final class CachedRow {
  /** About what a row costs on the heap beside its bytes. */
  private static final int OVERHEAD = 112;

  private static final int ABSENT = -1;

  final byte[] key;
  final int hash;

  /** Unless it is short. */
  private byte @Nullable [] longValue;

  /** Counters and sums fit in here, and so change with no work for the collector. */
  private long shortValue;

  private int length = ABSENT;

  /** The changelog lacks the latest change. */
  boolean unlogged;

  /** The disk lacks the latest change. */
  boolean unsaved;

  /** The changelog may hold a value, so a deletion must be logged. */
  boolean inLog;

  /** The disk may hold a value, so a deletion must be remembered. */
  boolean onDisk;

  CachedRow(byte[] key, int hash) {
    this.key = key;
    this.hash = hash;
  }

  boolean exists() {
    return length != ABSENT;
  }

  /** Null if the row does not exist. */
  byte @Nullable [] value() {
    if (longValue != null || !exists()) {
      return longValue;
    }
    byte[] value = new byte[length];
    for (int i = 0; i < length; i++) {
      value[i] = (byte) (shortValue >>> (Byte.SIZE * i));
    }
    return value;
  }

  void setValue(byte @Nullable [] value) {
    length = value == null ? ABSENT : value.length;
    longValue = length > Long.BYTES ? value : null;
    shortValue = 0;
    for (int i = 0; value != null && longValue == null && i < length; i++) {
      shortValue |= (value[i] & 0xFFL) << (Byte.SIZE * i);
    }
  }

  long bytes() {
    return OVERHEAD + key.length + (longValue == null ? 0L : length);
  }
}
