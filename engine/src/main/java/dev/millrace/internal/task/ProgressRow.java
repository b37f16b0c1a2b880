package dev.millrace.internal.task;

import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.store.Table;

/**
 * The numbers that say how far a task has come. Each is a row of {@link Table#MARK}, with the key
 * {@code MARK | code | name | index}. Codes are part of the stored format.
 */
public enum ProgressRow {
  /** This row holds the watermark of one partition of a sender. */
  SENDER(1),
  /**
   * This row holds the least watermark of the senders of elements (index 0) or of a view's readers
   * (index 1).
   */
  LEAST_SENDER(2),
  /** This row counts the entries that have been taken of the frame at the input position. */
  ENTRIES_TAKEN(3),
  /**
   * This row holds the next offset of an input topic (index 0) and that offset's leader epoch
   * (index 2), or the next event of a TestStream (index 1).
   */
  POSITION(4),
  /**
   * This row holds the watermark of a read, with the topic's hash as the index, or of a TestStream
   * (index 0).
   */
  READ_WATERMARK(5),
  /**
   * This row holds a keyed step's input watermark (index 0), its output watermark (index 1), or the
   * processing time at which the former last rose while clock timers waited for a view (index 2).
   */
  KEYED_WATERMARK(6),
  /** This row is 1 once an Impulse has emitted. */
  STARTED(7),
  /** This row is 1 once a draining sender's frame has reached the task. */
  DRAINING(8),
  /** This row holds the newest version of the view store that the task may have read. */
  VIEW_VERSION(9),
  /**
   * This row is 1 once a read has met a record as recent as its start time. The index is the
   * topic's hash.
   */
  READ_BEGUN(10);

  private final int code;

  ProgressRow(int code) {
    this.code = code;
  }

  public StoredLong open(Rows rows, long name, long index, long absent) {
    return new StoredLong(rows, key(name, index), absent);
  }

  public byte[] key(long name, long index) {
    return Table.MARK.key().u8(code).sortable(name).sortable(index).toArray();
  }

  /** Returns whether a row of any table is a mark of this kind. */
  public boolean has(byte[] key) {
    return key.length > 2 && key[2] == code && Table.of(key) == Table.MARK;
  }
}
