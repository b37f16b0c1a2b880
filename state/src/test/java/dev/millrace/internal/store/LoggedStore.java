package dev.millrace.internal.store;

import dev.millrace.internal.bytes.ByteKey;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A row store with a changelog on the heap, driven as a task drives it. */
public final class LoggedStore implements AutoCloseable {
  public static final long TINY_HEAP = 8 << 10;
  public static final long AMPLE_HEAP = 256 << 20;

  private static final UUID INCARNATION = new UUID(1, 2);

  /** A changelog record. */
  public record Change(byte[] key, byte @Nullable [] value) {}

  private final Path root;
  private final StoreMemory memory;
  private final List<Change> committed = new ArrayList<>();
  private final List<Change> open = new ArrayList<>();
  private final Set<Integer> compacted = new HashSet<>();
  private Path directory;
  private RowStore store;
  private int restored;
  private long now;

  public LoggedStore(long heapBytes) {
    root = org.assertj.core.util.Files.newTemporaryFolder().toPath();
    memory = new StoreMemory(8 << 20, heapBytes);
    directory = root.resolve("first");
    store = restore();
  }

  public RowStore rows() {
    return store;
  }

  public List<Change> changelog() {
    return committed;
  }

  /** How many records the last start read. */
  public int restored() {
    return restored;
  }

  public void commit() {
    commitWithoutCheckpoint();
    store.checkpoint(committed.size() - 1, now);
  }

  public void commitWithoutCheckpoint() {
    store.logChanges();
    committed.addAll(open);
    open.clear();
    store.committed();
  }

  /** Commits at a time when saving is due. */
  public void commitMuchLater() {
    commit();
    now += 3_600_000;
    commit();
  }

  /** Aborts whatever is not committed, and starts again on the same directory. */
  public void reopen() {
    reopenIn(directory);
  }

  /** Starts again with no local state. */
  public void wipe() {
    reopenIn(root.resolve(UUID.randomUUID().toString()));
  }

  /** Starts again on the first directory, however far behind it is by now. */
  public void moveBack() {
    reopenIn(root.resolve("first"));
  }

  /** Drops every record that a later one of its key replaces. */
  public void compact() {
    Set<ByteKey> seen = new HashSet<>();
    for (int offset = committed.size() - 1; offset >= 0; offset--) {
      if (!seen.add(new ByteKey(committed.get(offset).key()))) {
        compacted.add(offset);
      }
    }
  }

  private void reopenIn(Path next) {
    store.close();
    open.clear();
    directory = next;
    store = restore();
  }

  private RowStore restore() {
    RowStore opened =
        new RowStore(
            directory, memory, INCARNATION, (key, value) -> open.add(new Change(key, value)));
    restored = 0;
    for (int offset = (int) opened.offset() + 1; offset < committed.size(); offset++) {
      if (!compacted.contains(offset)) {
        opened.restore(committed.get(offset).key(), committed.get(offset).value(), offset);
        restored++;
      }
    }
    return opened;
  }

  /** The table of each row that is left, but for the counter of ids. */
  public List<Table> tablesInUse() {
    return Arrays.stream(Table.values())
        .filter(table -> table != Table.IDS && store.withPrefix(table.key().toArray()).hasNext())
        .toList();
  }

  @Override
  public void close() {
    store.close();
    memory.close();
    org.assertj.core.util.Files.delete(root.toFile());
  }
}
