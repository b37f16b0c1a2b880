package dev.millrace.internal.host;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.runtime.AssignedTask;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.store.Disk;
import dev.millrace.internal.store.RowStore;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.errors.TaskMigratedException;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.internals.RecordBatchingStateRestoreCallback;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * A task's {@link RowStore} as a Kafka Streams store. It calls itself a cached store, because the
 * flush of those is the one call that comes before every commit.
 */
final class StageStore implements StateStore, CachedStateStore<byte[], byte[]> {
  private final String name;
  private final InstanceContext instance;
  private @Nullable RowStore rows;

  /** The store outlives the task, as a standby or between assignments. */
  private @Nullable StreamsTask task;

  /** Each opening has its own, so that a call which outlives one cannot log into the next. */
  private AtomicReference<@Nullable AssignedTask> writer = new AtomicReference<>();

  StageStore(String name, InstanceContext instance) {
    this.name = name;
    this.instance = instance;
  }

  /**
   * Gives up the thread's tasks if the store was taken from a call that still ran. Its cache then
   * holds an open bundle, and only a store that is opened anew is right.
   */
  void requireWhole() {
    if (rows != null && rows.isAbandoned()) {
      throw new TaskMigratedException("A task was taken from a call of user code that still ran.");
    }
  }

  RowStore rows() {
    return requireNonNull(rows);
  }

  void bind(@Nullable StreamsTask active) {
    task = active;
    writer.set(active == null ? null : active.assigned());
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    AtomicReference<@Nullable AssignedTask> active = new AtomicReference<>();
    RowStore opened =
        new RowStore(
            context.stateDir().toPath().resolve(name),
            instance.memory(),
            instance.layout().incarnation(),
            (key, value) -> requireNonNull(active.get()).log(key, value));
    rows = opened;
    writer = active;
    context.register(
        root,
        (RecordBatchingStateRestoreCallback)
            records -> records.forEach(r -> opened.restore(r.key(), r.value(), r.offset())));
  }

  @Override
  public void flushCache() {
    if (task != null) {
      task.driver().beforeCommit(task);
    }
  }

  /** Kafka Streams also calls this after a commit that failed, and with no offset if corrupted. */
  @Override
  public void commit(Map<TopicPartition, Long> offsets) {
    if (task != null) {
      task.driver().afterCommit();
    }
    if (task == null || !task.assigned().isDetached()) {
      offsets.values().forEach(offset -> rows().checkpoint(offset, instance.clock().millis()));
    }
  }

  @Override
  public @Nullable Long committedOffset(TopicPartition changelog) {
    return rows().offset() == Disk.NO_POSITION ? null : rows().offset();
  }

  @Override
  @SuppressWarnings("deprecation") // Without it, Kafka Streams keeps a checkpoint file of its own.
  public boolean managesOffsets() {
    return true;
  }

  @Override
  public boolean persistent() {
    return true;
  }

  @Override
  public boolean isOpen() {
    return rows != null;
  }

  @Override
  public void close() {
    RowStore open = rows;
    rows = null;
    if (open != null) {
      open.close();
    }
  }

  @Override
  public boolean setFlushListener(CacheFlushListener<byte[], byte[]> listener, boolean oldValues) {
    return false;
  }

  @Override
  public void clearCache() {
    // The cache stays right when the task becomes a standby: restored records go through it.
    requireWhole();
  }
}
