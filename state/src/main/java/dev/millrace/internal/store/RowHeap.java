package dev.millrace.internal.store;

import dev.millrace.internal.bytes.ByteKey;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Rows under a prefix, of which the least key is asked for often. The first few keys stay on the
 * heap, so that neither the question nor a run of deletions leads to a scan.
 */
public final class RowHeap {
  private static final int PAGE_ROWS = 512;

  private final Rows rows;
  private final byte[] end;

  /** Exactly the keys below {@link #unread}. */
  private final NavigableSet<byte[]> least = new TreeSet<>(Arrays::compareUnsigned);

  /** Null if all keys are in {@link #least}. */
  private byte @Nullable [] unread;

  public RowHeap(Rows rows, byte[] prefix) {
    this.rows = rows;
    this.end = ByteKey.afterPrefix(prefix);
    this.unread = prefix;
  }

  /** Adds a row that does not exist. */
  public void insert(byte[] key, byte[] value) {
    rows.insert(key, value);
    if (unread == null || Arrays.compareUnsigned(key, unread) < 0) {
      least.add(key);
      if (least.size() > 4 * PAGE_ROWS) {
        unread = least.pollLast();
      }
    }
  }

  public void delete(byte[] key) {
    rows.delete(key);
    least.remove(key);
  }

  public byte @Nullable [] leastKey() {
    while (least.isEmpty() && unread != null) {
      Page page = rows.scan(unread, end, PAGE_ROWS);
      page.rows().forEach(row -> least.add(row.key()));
      unread = page.next();
    }
    return least.isEmpty() ? null : least.first();
  }
}
