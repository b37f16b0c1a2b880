package dev.millrace.internal.runtime;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.runtime.TaskWork.Kind;
import dev.millrace.internal.stage.Inbox;
import dev.millrace.internal.stage.StageTask;
import dev.millrace.internal.store.RowStore;
import dev.millrace.internal.task.Outlet;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.transaction.BundleSize;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A {@link StageTask} with its store, its changelog and its own thread, for as long as one stream
 * thread has it. User code runs through {@link TaskWork}, which may detach the task. {@link
 * #endBundle} and {@link #committed} return false if it is detached afterwards.
 */
public final class AssignedTask {
  /**
   * What the host lends to a task.
   *
   * @param directory where output that does not fit on the heap is kept
   */
  public record Resources(RowStore rows, Outlet outlet, TaskThread thread, Path directory) {}

  private final InstanceContext instance;
  private final RowStore rows;
  private final Outlet outlet;
  private final String changelog;
  private final TaskContext context;
  private final CallWatch watch;
  private final TaskWork work;
  private final HeldOutput held;
  private final SendWatch sending;
  private final BundleSize bundleSize = new BundleSize();
  private final Map<TopicPartition, OffsetAndMetadata> bundleOffsets = new LinkedHashMap<>();
  private final Map<TopicPartition, OffsetAndMetadata> committedOffsets = new LinkedHashMap<>();
  private volatile @Nullable StageTask task;
  private long firstUnit;
  private boolean bundleEnded;
  private boolean logsToOutlet;

  /** Makes the task on a store that has been restored. {@link #setUp} comes next. */
  public AssignedTask(InstanceContext instance, Stage stage, int partition, Resources resources) {
    this.instance = instance;
    rows = resources.rows();
    outlet = resources.outlet();
    changelog = instance.layout().changelog(stage);
    held = new HeldOutput(resources.directory(), instance::bufferBytes, instance.spareBlocks());
    context = new TaskContext(instance, stage, partition, rows, this::hold);
    context.skipClockWhile(
        resources.thread()::hasJustBegun, Duration.ofMillis(TaskThread.BEGINNING_MILLIS));
    watch = new CallWatch(context, resources.thread());
    work = new TaskWork(instance, resources.thread(), watch);
    sending = new SendWatch(instance);
    instance.add(this);
  }

  /** Opens the operators, and sets up their DoFns. */
  public void setUp() {
    work.run(
        Kind.SETUP,
        () -> {
          StageTask opened = new StageTask(context, instance.metrics());
          context.mailbox().deliver(); // A task that opens during a drain must fetch nothing.
          task = opened;
        });
  }

  /** Returns the task, which must have been set up and must not be running. */
  public StageTask task() {
    if (work.isDetached()) {
      throw new IllegalStateException("A task was used while its own thread had it.");
    }
    return requireNonNull(task);
  }

  public Inbox inbox() {
    return task().inbox();
  }

  /** Returns the task once it is set up. Any thread may call this. */
  Optional<StageTask> ifSetUp() {
    return Optional.ofNullable(task);
  }

  TaskContext context() {
    return context;
  }

  TaskWork work() {
    return work;
  }

  /** Returns whether the task's own thread has it, so that nothing else may touch its store. */
  public boolean isDetached() {
    return work.isDetached();
  }

  void sampleCall() {
    watch.sample(ifSetUp().map(StageTask::operators).orElse(List.of()));
  }

  Optional<LongCall> longCall() {
    return watch.longCall();
  }

  private void hold(ProducerRecord<byte[], byte[]> record) {
    held.add(record);
    if (held.hasSpilled() || held.heapBytes() > ThreadTasks.MOST_HELD_BYTES) {
      context.endTurn();
    }
  }

  long heldBytes() {
    return held.heapBytes();
  }

  /** Sends a changed row, or a null value for a deleted one, to the task's changelog. */
  public void log(byte[] key, byte @Nullable [] value) {
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(changelog, context.partition(), key, value);
    if (logsToOutlet) {
      outlet.send(record);
    } else {
      context.send(record);
    }
  }

  /** Lets the task work for about this long, unless the instance is stopping. */
  void turn(long nanos) {
    if (instance.isStopping()) {
      return;
    }
    StageTask running = task();
    bundleEnded = false;
    if (running.finishesBundles()) {
      context.stopAtUnit(firstUnit + bundleSize.units());
    }
    work.run(Kind.TURN, () -> running.turn(nanos));
  }

  /** Ends the bundle, unless that has been done since the last turn. */
  boolean endBundle() {
    StageTask running = task();
    return bundleEnded
        || work.run(
            Kind.END_OF_BUNDLE,
            () -> {
              long taken = context.unit() - firstUnit;
              long start = instance.clock().millis();
              context.stopAtUnit(Long.MAX_VALUE);
              running.endBundle();
              bundleSize.finished(taken, instance.clock().millis() - start);
              firstUnit = context.unit();
              bundleEnded = true;
            });
  }

  /** Sends all of the bundle that has ended, so that its part of the transaction is whole. */
  public void sendBundle() {
    bundleEnded = false;
    sending.begin();
    held.sendTo(outlet, sending::sentBlock);
    logsToOutlet = true;
    try {
      rows.logChanges();
    } finally {
      logsToOutlet = false;
    }
    inbox().partitions().forEach(each -> bundleOffsets.put(each, inbox().position(each)));
  }

  /** Returns whether its cache, its output or its bundle is full, which only a commit can mend. */
  boolean needsRoom() {
    return rows.isFull() || held.isFull() || context.hasReachedLastUnit();
  }

  /** Returns where its input goes on after the bundle that was sent last. */
  Map<TopicPartition, OffsetAndMetadata> bundleOffsets() {
    return bundleOffsets;
  }

  /** Sets where a partition goes on, which is where the task's last owner has committed. */
  void startAt(TopicPartition partition, OffsetAndMetadata offset) {
    inbox().startAt(partition, offset);
    committedOffsets.put(partition, offset);
  }

  /** Returns for each input the offset before which no owner of the task will read it again. */
  public Map<TopicPartition, OffsetAndMetadata> committedOffsets() {
    return committedOffsets;
  }

  /**
   * Tells the task that every bundle that it has sent is durable, and runs their finalizers. A task
   * that is detached has begun another bundle, and hears of both when that one commits.
   */
  public boolean committed() {
    committedOffsets.putAll(bundleOffsets);
    sending.committed();
    if (work.isDetached()) {
      return false;
    }
    StageTask running = task();
    rows.committed();
    if (running.hasFinalizers()) {
      return work.run(Kind.FINALIZERS, running::committed);
    }
    running.committed();
    return true;
  }

  /** Lets the store save its rows. The host does so only for tasks that commit. */
  void checkpoint(long nowMillis) {
    rows.checkpoint(rows.offset(), nowMillis);
  }

  /**
   * Tears down the DoFns. The host closes the store. A call that still runs is interrupted, and
   * whatever it does afterwards is thrown away. A slow teardown goes on after this has returned,
   * and is cut off from the store in the same way.
   *
   * @param workLost whether the task has done something since its last commit
   */
  public void close(boolean workLost) {
    instance.remove(this);
    if (workLost) {
      sending.aborted(watch.slowStep());
    }
    if (work.isDetached()) {
      abandon();
    }
    if (!work.close(context.stage(), this::tearDown)) {
      abandon();
    }
  }

  private void tearDown() {
    try (held) {
      ifSetUp().ifPresent(StageTask::close);
    }
  }

  private void abandon() {
    context.abandon();
    rows.abandon();
  }
}
