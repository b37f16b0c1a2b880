package dev.millrace.internal.store;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a store has on the heap. Point access is a hash lookup. A table also gets a sorted
 * index of its unsaved rows, but only once it has been scanned, so that plain state never pays for
 * one.
 */
final class RowCache {
  private static final int FIRST_BUCKETS = 64;

  private final Map<Byte, NavigableMap<byte[], CachedRow>> indexes = new HashMap<>();

  /** Chained through the rows themselves, which halves the objects and cache misses of a map. */
  private @Nullable CachedRow[] buckets = new CachedRow[FIRST_BUCKETS];

  private int size;
  private long bytes;

  /** What a pass over all rows costs. */
  int capacity() {
    return buckets.length;
  }

  long bytes() {
    return bytes;
  }

  @Nullable CachedRow find(byte[] key, int hash) {
    CachedRow row = buckets[hash & (buckets.length - 1)];
    while (row != null && (row.hash != hash || !Arrays.equals(row.key, key))) {
      row = row.nextInBucket;
    }
    return row;
  }

  /** Adds a row that does not exist, for a key that {@link #find} did not find. */
  CachedRow add(byte[] key, int hash) {
    if (++size > buckets.length) {
      List<CachedRow> rows = select(row -> true);
      buckets = new CachedRow[buckets.length * 4];
      rows.forEach(this::link);
    }
    CachedRow row = new CachedRow(key, hash);
    link(row);
    bytes += row.bytes();
    return row;
  }

  private void link(CachedRow row) {
    int bucket = row.hash & (buckets.length - 1);
    row.nextInBucket = buckets[bucket];
    buckets[bucket] = row;
  }

  void setValue(CachedRow row, byte @Nullable [] value) {
    bytes -= row.bytes();
    row.value = value;
    bytes += row.bytes();
  }

  void setUnsaved(CachedRow row, boolean unsaved) {
    if (row.unsaved != unsaved) {
      row.unsaved = unsaved;
      NavigableMap<byte[], CachedRow> index = indexes.get(row.key[1]);
      if (index != null && unsaved) {
        index.put(row.key, row);
      } else if (index != null) {
        index.remove(row.key);
      }
    }
  }

  /** Takes out a row that is not unsaved. */
  void remove(CachedRow row) {
    int bucket = row.hash & (buckets.length - 1);
    CachedRow before = requireNonNull(buckets[bucket]);
    if (before == row) {
      buckets[bucket] = row.nextInBucket;
    } else {
      while (before.nextInBucket != row) {
        before = requireNonNull(before.nextInBucket);
      }
      before.nextInBucket = row.nextInBucket;
    }
    size--;
    bytes -= row.bytes();
  }

  List<CachedRow> select(Predicate<CachedRow> wanted) {
    List<CachedRow> rows = new ArrayList<>();
    for (CachedRow first : buckets) {
      for (CachedRow row = first; row != null; row = row.nextInBucket) {
        if (wanted.test(row)) {
          rows.add(row);
        }
      }
    }
    return rows;
  }

  /** The unsaved rows of the table that a key belongs to. */
  NavigableMap<byte[], CachedRow> unsavedOfTable(byte[] key) {
    return indexes.computeIfAbsent(
        key[1],
        table -> {
          NavigableMap<byte[], CachedRow> index = new TreeMap<>(Arrays::compareUnsigned);
          select(row -> row.unsaved && row.key[1] == table).forEach(row -> index.put(row.key, row));
          return index;
        });
  }
}
