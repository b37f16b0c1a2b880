package dev.millrace.internal.state;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.Table;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what routes a key that is too long to be in its rows. A cell has only such a key's SHA-256,
 * from which a rescale could not tell the key's new partition.
 *
 * <p>The row {@code ROUTE | the cell's key parts} exists as long as the cell, and holds the {@link
 * ByteKey#hash} of the key, as an {@code i64}.
 *
 * <p>The first release wrote no such rows. A rescale copies the cells that lack a route to every
 * task that could get their key, where they lie still unless that key comes. The row {@code ROUTE |
 * key part} marks each copy. It is empty until the key comes, and then holds the hash, which tells
 * the next rescale that this is the copy that counts.
 */
public final class KeyRoutes {
  private KeyRoutes() {}

  /** Returns the value of a route. */
  public static byte[] encode(int hash) {
    return new ByteWriter(Long.BYTES).sortable(hash).toArray();
  }

  public static int decode(byte[] route) {
    return (int) new ByteReader(route).sortable();
  }

  /** Returns the key of a cell's route. */
  public static byte[] rowOf(byte[] cell) {
    return Table.ROUTE.key().raw(Table.read(cell).rest()).toArray();
  }

  /** Returns the route of an encoded key, or null if the key is short enough to need none. */
  static byte @Nullable [] of(byte[] key) {
    return key.length > ByteWriter.MAX_KEY_PART ? encode(ByteKey.hash(key, key.length)) : null;
  }

  /** Notes that a key has come to this task, if its cells are a copy that a rescale has made. */
  public static void claimCopy(Rows rows, byte[] key) {
    byte[] route = of(key);
    if (route != null) {
      byte[] row = Table.ROUTE.key().keyPart(key).toArray();
      byte[] mark = rows.get(row);
      if (mark != null && mark.length == 0) {
        rows.put(row, route);
      }
    }
  }
}
