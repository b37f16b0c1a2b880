package dev.millrace.internal.rescale;

import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.store.Disk;
import dev.millrace.internal.store.Page;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredRow;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Sorted rows that a rescale keeps on a disk while it works, so that its heap does not grow with
 * the state. They lie in numbered spaces, which do not see each other.
 */
final class Scratch {
  private static final int BATCH_BYTES = 8 << 20;
  private static final int ROW_OVERHEAD = 100;

  /** This array stands for a deletion. It is told from an empty value by its identity. */
  private static final byte[] DELETED = new byte[0];

  private final Disk disk;
  private final Map<byte[], byte[]> unwritten = new TreeMap<>(Arrays::compareUnsigned);
  private long unwrittenBytes;
  private int spaces;

  Scratch(Disk disk) {
    this.disk = disk;
  }

  Rows newSpace() {
    return new Space(new ByteWriter().varint(++spaces).toArray());
  }

  private void change(byte[] key, byte[] value) {
    unwritten.put(key, value);
    unwrittenBytes += (long) key.length + value.length + ROW_OVERHEAD;
    if (unwrittenBytes > BATCH_BYTES) {
      write();
    }
  }

  private void write() {
    if (!unwritten.isEmpty()) {
      disk.write(batch -> unwritten.forEach((key, value) -> batch.put(key, orNull(value))));
      unwritten.clear();
      unwrittenBytes = 0;
    }
  }

  private static byte @Nullable [] orNull(byte[] value) {
    return value == DELETED ? null : value;
  }

  private final class Space implements Rows {
    private final byte[] prefix;

    Space(byte[] prefix) {
      this.prefix = prefix;
    }

    private byte[] outer(byte[] key) {
      return new ByteWriter(prefix.length + key.length).raw(prefix).raw(key).toArray();
    }

    private byte[] inner(byte[] key) {
      return Arrays.copyOfRange(key, prefix.length, key.length);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
      byte[] whole = outer(key);
      byte[] value = unwritten.get(whole);
      return value == null ? disk.get(whole) : orNull(value);
    }

    @Override
    public void put(byte[] key, byte[] value) {
      change(outer(key), value);
    }

    @Override
    public void insert(byte[] key, byte[] value) {
      put(key, value);
    }

    @Override
    public void delete(byte[] key) {
      change(outer(key), DELETED);
    }

    @Override
    public Page scan(byte[] from, byte[] to, int limit) {
      write();
      Page page = disk.scan(outer(from), outer(to), limit);
      byte[] next = page.next();
      return new Page(
          page.rows().stream().map(row -> new StoredRow(inner(row.key()), row.value())).toList(),
          next == null ? null : inner(next));
    }
  }
}
