package dev.millrace.internal.viewstore;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.store.Disk;
import dev.millrace.internal.store.Page;
import dev.millrace.internal.store.StoreMemory;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An instance's copy of the view topic. One thread applies records, and any may read.
 *
 * <p>Markers and progress are stored under their record keys, and are all on the heap. A reader
 * pins the pane that it uses, and a deleted generation stays until its last pin is gone; the row
 * {@code version | 9 | view | generation} remembers the debt across a crash. A marker pins its pane
 * too, since compaction can remove the marker that replaced it and leave the tombstones.
 */
public final class ViewStore implements AutoCloseable {
  private static final int DOOMED = 9;

  /**
   * How far a view has come.
   *
   * @param watermark every pane that fired before it has been applied
   * @param deletedBefore windows whose last instant is before this are gone
   */
  public record Progress(long watermark, long deletedBefore) {
    static final Progress NONE = new Progress(Long.MIN_VALUE, Long.MIN_VALUE);
  }

  private static final class Use {
    int pins;
    boolean hasEntries;
    boolean doomed;
    volatile boolean deleted;
  }

  private final Disk disk;
  private final Map<ByteKey, Pane> panes = new HashMap<>();
  private final Map<Generation, Use> uses = new HashMap<>();
  private final Map<Long, Progress> progress = new ConcurrentHashMap<>();
  private final Map<Long, LiveRows> tables = new ConcurrentHashMap<>();
  private @Nullable Generation lastDoomed;
  private volatile long position;
  private volatile long version;
  private volatile long rowVersion;

  public ViewStore(Path directory, StoreMemory memory, UUID incarnation) {
    disk = new Disk(directory, memory, incarnation);
    position = Math.max(0, disk.openedAt());
    version = position;
    for (int kind : new int[] {ViewRecord.MARKER, ViewRecord.PROGRESS}) {
      rows(kind).forEachRemaining(row -> show(row.key(), row.value()));
    }
    rows(DOOMED).forEachRemaining(row -> doom(generationOf(row.key())));
  }

  private Iterator<StoredRow> rows(int kind) {
    byte[] prefix = {ViewRecord.VERSION, (byte) kind};
    return Page.iterate(
        prefix, (from, limit) -> disk.scan(from, ByteKey.afterPrefix(prefix), limit));
  }

  /** The offset after the last record that was applied. */
  public long position() {
    return position;
  }

  /**
   * The position after the last marker, progress or row. It is raised no later than the change, so
   * a reader that asks afterwards gets a version that covers what it has seen.
   */
  public synchronized long version() {
    return Math.max(version, rowVersion);
  }

  /** Changes soon after a window may have become ready. Takes no lock. */
  public long versionHint() {
    return version;
  }

  public void apply(ViewRecord record, long offset) {
    long view = ViewRecord.viewOf(record.key());
    switch (record.key()[1]) {
      case ViewRecord.CHUNK -> applyChunk(record, offset);
      case ViewRecord.MARKER, ViewRecord.PROGRESS -> applyNews(record, offset);
      case ViewRecord.ROW_PIECE -> write(offset, batch -> batch.put(record.key(), record.value()));
      case ViewRecord.ROW -> {
        LiveRows rows = liveRows(view);
        rowVersion = offset + 1;
        rows.raiseStamp(record.key());
        write(offset, batch -> rows.put(record.key(), record.value(), batch));
        rows.raiseStamp(record.key());
      }
      default ->
          throw new IllegalStateException(
              "The view topic has a record of the unknown kind %d at offset %d. Run the version of Millrace that wrote it."
                  .formatted(record.key()[1], offset));
    }
    position = offset + 1;
  }

  private void applyNews(ViewRecord record, long offset) {
    write(offset, batch -> batch.put(record.key(), record.value()));
    Pane replaced;
    synchronized (this) {
      replaced = show(record.key(), record.value());
      version = offset + 1;
    }
    if (replaced != null) {
      unpin(replaced);
    }
  }

  private void applyChunk(ViewRecord record, long offset) {
    Generation generation = generationOf(record.key());
    long chunk = new ByteReader(record.key(), record.key().length - 8).sortable();
    byte[] value = record.value();
    if (value != null) {
      write(offset, batch -> generation.add(chunk, value, disk, batch));
    } else if (!generation.equals(lastDoomed)) {
      write(offset, batch -> batch.put(doomedKey(generation), new byte[0]));
      doom(generation);
    }
    lastDoomed = value == null ? generation : null;
  }

  /** A live table, which is empty until its first row. Always the same object. */
  public LiveRows liveRows(long view) {
    return tables.computeIfAbsent(view, number -> new LiveRows(disk, number));
  }

  private void write(long offset, Consumer<Disk.Batch> changes) {
    disk.write(changes.andThen(batch -> batch.setPosition(offset + 1)));
  }

  /** Returns the pane that is no longer shown, if there is one. It still has its marker's pin. */
  private @Nullable Pane show(byte[] key, byte @Nullable [] stored) {
    long view = Table.read(key).sortable();
    if (stored == null) {
      if (key[1] == ViewRecord.PROGRESS) {
        progress.remove(view);
      }
      return panes.remove(new ByteKey(key));
    }
    ByteReader value = new ByteReader(stored);
    if (key[1] == ViewRecord.PROGRESS) {
      progress.put(view, new Progress(value.sortable(), value.sortable()));
      return null;
    }
    Generation generation = new Generation(view, value.varint());
    long size = value.varint();
    Use use = uses.computeIfAbsent(generation, g -> new Use());
    use.pins++;
    use.hasEntries |= size > 0;
    return panes.put(new ByteKey(key), new Pane(disk, generation, size, () -> use.deleted));
  }

  public Progress progress(long view) {
    return progress.getOrDefault(view, Progress.NONE);
  }

  /** The sizes of the latest panes of a view, one for each window. It does not read the disk. */
  public synchronized LongSummaryStatistics sizes(long view) {
    return panes.values().stream()
        .filter(pane -> pane.generation().view() == view)
        .mapToLong(Pane::size)
        .summaryStatistics();
  }

  /** A window's latest pane, which stays readable until {@link #unpin}, or null if it has none. */
  public synchronized @Nullable Pane pin(long view, byte[] window) {
    Pane pane = panes.get(new ByteKey(ViewRecord.markerKey(view, window)));
    if (pane != null) {
      requireNonNull(uses.get(pane.generation())).pins++;
    }
    return pane;
  }

  public void unpin(Pane pane) {
    synchronized (this) {
      Use use = requireNonNull(uses.get(pane.generation()));
      if (--use.pins > 0) {
        return;
      }
      if (!use.doomed) {
        if (!use.hasEntries) {
          uses.remove(pane.generation()); // With no chunk, it gets no tombstone.
        }
        return;
      }
    }
    delete(pane.generation());
  }

  private void doom(Generation generation) {
    synchronized (this) {
      Use use = uses.get(generation);
      if (use != null && use.pins > 0) {
        use.doomed = true;
        return;
      }
    }
    delete(generation);
  }

  /** No marker refers to the generation any more, so it gets no new pin. */
  private void delete(Generation generation) {
    synchronized (this) {
      Use use = uses.remove(generation);
      if (use != null) {
        use.deleted = true;
      }
    }
    disk.write(
        batch -> {
          generation.delete(disk, batch);
          batch.put(doomedKey(generation), null);
        });
  }

  private static Generation generationOf(byte[] key) {
    ByteReader in = Table.read(key);
    return new Generation(in.sortable(), in.sortable());
  }

  private static byte[] doomedKey(Generation generation) {
    return ViewRecord.key(DOOMED, generation.view()).sortable(generation.number()).toArray();
  }

  /** Counts the rows of entries and markers, by reading them all. */
  public long countRows() {
    long[] count = {0};
    for (int kind :
        new int[] {ViewRecord.CHUNK, ViewRecord.MARKER, ViewRecord.ROW, ViewRecord.ROW_PIECE}) {
      rows(kind).forEachRemaining(row -> count[0]++);
    }
    return count[0];
  }

  /** Starts to make what was applied survive a crash. */
  public void flush() {
    disk.flush();
  }

  @Override
  public void close() {
    disk.close();
  }
}
