package dev.millrace.internal.state;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.store.Iterators;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A collection with a row for each entry: {@code ENTRY | id | suffix}. The cell holds the id and
 * the number of entries. A cleared collection gets a new id, so no scan meets its deleted rows.
 */
abstract class StoredEntries extends StoredState {
  static final byte[] ALL = {};

  private static final int SUFFIX_START = prefix(0).size();

  private final ReadIsolation isolation;

  StoredEntries(Cell cell, ReadIsolation isolation) {
    super(cell);
    this.isolation = isolation;
  }

  /** Decodes an entry. */
  interface Decoder<T> {
    T decode(ByteReader suffix, ByteReader value);
  }

  private record Header(long id, long size) {
    static Header of(byte[] stored) {
      ByteReader in = new ByteReader(stored);
      return new Header(in.varint(), in.varint());
    }
  }

  private static ByteWriter prefix(long id) {
    return Table.ENTRY.key().sortable(id);
  }

  /** Reads the cell. The id in the result is 0 if the collection has no entries. */
  private Header header() {
    byte[] stored = cell.get();
    return stored == null ? new Header(0, 0) : Header.of(stored);
  }

  private void resize(long id, long size) {
    if (size == 0) {
      cell.delete();
    } else {
      cell.put(new ByteWriter(20).varint(id).varint(size).toArray());
    }
  }

  final byte @Nullable [] entry(byte[] suffix) {
    long id = header().id();
    return id == 0 ? null : cell.storage().rows().get(prefix(id).raw(suffix).toArray());
  }

  /** Adds or replaces an entry, and returns whether it is new. */
  final boolean putEntry(byte[] suffix, byte[] value) {
    Header header = header();
    long id = header.id() == 0 ? cell.storage().newId() : header.id();
    byte[] key = prefix(id).raw(suffix).toArray();
    byte[] old = cell.storage().rows().get(key);
    isolation.beforeChange(id, key, old);
    cell.storage().rows().put(key, value);
    if (old == null) {
      resize(id, header.size() + 1);
    }
    return old == null;
  }

  /** Adds an entry that sorts after all others whose suffixes start with the same bytes. */
  final void appendEntry(ByteWriter suffixStart, byte[] value) {
    Header header = header();
    long number = cell.storage().newId();
    long id = header.id() == 0 ? number : header.id();
    byte[] key = prefix(id).raw(suffixStart).sortable(number).toArray();
    isolation.beforeChange(id, key, null);
    cell.storage().rows().insert(key, value);
    resize(id, header.size() + 1);
  }

  final boolean hasEntries(byte[] suffixStart) {
    long id = header().id();
    return id != 0
        && cell.storage().rows().withPrefix(prefix(id).raw(suffixStart).toArray()).hasNext();
  }

  final void removeEntry(byte[] suffix) {
    byte[] old = entry(suffix);
    if (old != null) {
      byte[] key = prefix(header().id()).raw(suffix).toArray();
      remove(List.of(new StoredRow(key, old)).iterator());
    }
  }

  /**
   * Removes the entries with suffixes in {@code [from, to)}. If {@code to} is null, it removes
   * those whose suffixes start with {@code from}.
   */
  final void removeEntries(byte[] from, byte @Nullable [] to) {
    long id = header().id();
    if (id != 0) {
      remove(cell.storage().rows().range(prefix(id).raw(from).toArray(), end(id, from, to)));
    }
  }

  private void remove(Iterator<StoredRow> rows) {
    Header header = header();
    long size = header.size();
    for (; rows.hasNext(); size--) {
      StoredRow row = rows.next();
      isolation.beforeChange(header.id(), row.key(), row.value());
      cell.storage().rows().delete(row.key());
    }
    if (size != header.size()) {
      resize(header.id(), size);
    }
  }

  /**
   * Returns the entries of a range, which is given as for {@link #removeEntries}. Later changes do
   * not show in the result.
   */
  final <T> Iterable<T> entries(byte[] from, byte @Nullable [] to, Decoder<T> decoder) {
    long id = header().id();
    if (id == 0) {
      return List.of();
    }
    byte[] start = prefix(id).raw(from).toArray();
    Iterable<StoredRow> rows = isolation.take(cell.storage().rows(), id, start, end(id, from, to));
    return () ->
        Iterators.map(
            rows.iterator(),
            row ->
                decoder.decode(
                    new ByteReader(row.key(), SUFFIX_START), new ByteReader(row.value())));
  }

  private static byte[] end(long id, byte[] from, byte @Nullable [] to) {
    return to == null
        ? ByteKey.afterPrefix(prefix(id).raw(from).toArray())
        : prefix(id).raw(to).toArray();
  }

  @Override
  final void release(byte[] stored) {
    cell.storage().garbage().add(prefix(Header.of(stored).id()).toArray());
  }

  /** Returns the suffix that stands for a user's encoded key. */
  static byte[] suffix(byte[] key) {
    return new ByteWriter().keyPart(key).toArray();
  }
}
