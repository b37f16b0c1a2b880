package dev.millrace.internal.store;

import org.jspecify.annotations.Nullable;

/** What the cache knows of a row, and how that differs from the changelog and the disk. */
final class CachedRow {
  /** About what a row costs on the heap beside its bytes. */
  private static final int OVERHEAD = 96;

  final byte[] key;
  final int hash;

  /** Null if the row does not exist. */
  byte @Nullable [] value;

  @Nullable CachedRow nextInBucket;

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

  long bytes() {
    return OVERHEAD + key.length + (value == null ? 0L : value.length);
  }
}
