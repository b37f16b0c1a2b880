package dev.millrace.internal.source;

import dev.millrace.internal.flow.PartitionAlignment;
import dev.millrace.internal.io.Outputs;
import dev.millrace.internal.io.PartitionReader;
import dev.millrace.internal.io.ReadableTopics;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.StallLog;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.WindowedValues;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** Runs a native read on the partitions that its task has. */
public final class ReadOperator extends Operator implements Outputs {
  /**
   * A quiet partition is asked for its watermark at this interval. Each time costs a transaction.
   */
  private static final long IDLE_MILLIS = 500;

  /** After this many bundles with no record, the partitions are asked half as often. */
  private static final int LONG_QUIET_BUNDLES = 10;

  /** The read of one partition. */
  public final class Reading {
    private final Position position;
    private final long start;
    private final long stop;
    private final StoredLong watermark;
    private final PartitionReader reader;
    private final StoredLong begun;
    private final PartitionAlignment alignment;

    /**
     * Records are skipped until one has this timestamp or a later one. The field is null from then
     * on, and for a read with no start time.
     */
    private @Nullable Instant startTime;

    private Reading(ReadableTopics read, Position position) {
      TopicPartition partition = position.partition();
      this.position = position;
      alignment = task.flow().alignPartition(partition.topic());
      start = task.application().offsets().start(name(), partition);
      stop = task.application().offsets().stop(name(), partition);
      watermark =
          ProgressRow.READ_WATERMARK.open(
              task.rows(), task.numberOf(name()), Names.hash(partition.topic()), Watermarks.START);
      begun =
          ProgressRow.READ_BEGUN.open(
              task.rows(), task.numberOf(name()), Names.hash(partition.topic()), 0);
      if (begun.get() == 0) {
        startTime =
            task.application().offsets().startTime(name(), partition.topic(), read.startTime());
      }
      boolean known = watermark.get() > Watermarks.START;
      reader = read.open(partition, known ? Instant.ofEpochMilli(watermark.get()) : null);
    }

    public long start() {
      return start;
    }

    public boolean isOver() {
      return watermark.get() >= Watermarks.END;
    }

    /**
     * Takes the record that the position has just moved past.
     *
     * @return false if the read has ended before the record
     */
    public boolean read(ConsumerRecord<byte[], byte[]> record) {
      if (record.offset() >= stop || isOver()) {
        return false;
      }
      if (record.offset() < start || !hasBegun(record)) {
        alignment.skip();
        return true;
      }
      if (reader.endsBefore(record)) {
        return false;
      }
      quietBundles = 0;
      int caller = enter();
      try {
        reader.read(record, position, ReadOperator.this);
        if (alignment.count(length(record.key()) + length(record.value()))) {
          // Only a bundle's end moves the watermark, so that looking at it makes no element late.
          measure(position.records() == 0 ? watermark.get() : askPolicy());
        }
        return true;
      } catch (Throwable thrown) {
        throw task.fail(name(), thrown);
      } finally {
        task.enter(caller);
      }
    }

    private boolean hasBegun(ConsumerRecord<?, ?> record) {
      if (startTime != null && record.timestamp() >= startTime.getMillis()) {
        startTime = null;
        begun.set(1);
      }
      return startTime == null;
    }

    private void updateWatermark() {
      if (position.next() >= stop || start >= stop || task.isDraining()) {
        watermark.set(Watermarks.END);
      } else if (!isOver()) {
        position.refreshEnd();
        if (position.records() == 0 || !alignment.isQuietByPause()) {
          watermark.raise(askPolicy());
        }
      }
      measure(watermark.get());
      alignment.endBundle();
    }

    private long askPolicy() {
      Instant driven = task.application().offsets().drivenWatermark(position.partition().topic());
      Instant found = driven == null ? reader.watermark(position) : driven;
      return Math.max(watermark.get(), Math.min(Watermarks.END, found.getMillis()));
    }

    private void measure(long current) {
      alignment.measure(current, position.next(), isOver() ? 0 : position.records());
    }
  }

  private static int length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }

  /**
   * Returns whether the reads that share a partition are all too far ahead in event time. Otherwise
   * it must go on, since the others may be waiting for one of them.
   */
  public static boolean allWait(Reading[] readings) {
    boolean any = false;
    for (Reading reading : readings) {
      if (!reading.isOver()) {
        if (!reading.alignment.mustWait()) {
          return false;
        }
        any = true;
      }
    }
    return any;
  }

  private final Edge[] outputs;
  private final Map<TopicPartition, Reading> readings = new LinkedHashMap<>();
  private final StallLog stallLog = new StallLog(task.clock());
  private long askAgainMillis;
  private long quietBundles;

  public ReadOperator(
      TaskContext task, Step.Read step, Collection<Position> positions, List<Edge> outputs) {
    super(task, step.name());
    this.outputs = outputs.toArray(Edge[]::new);
    for (Position position : positions) {
      TopicPartition at = position.partition();
      if (step.read().topics().contains(at.topic())
          && step.read().takes(at.topic(), at.partition())) {
        readings.put(at, new Reading((ReadableTopics) step.read(), position));
      }
    }
  }

  public Optional<Reading> reading(TopicPartition partition) {
    return Optional.ofNullable(readings.get(partition));
  }

  @Override
  public void output(int index, @Nullable Object value, Instant timestamp) {
    outputs[index].emit(WindowedValues.timestampedValueInGlobalWindow(value, timestamp));
  }

  @Override
  protected void flush() {
    readings.values().forEach(Reading::updateWatermark);
    long interval = quietBundles++ < LONG_QUIET_BUNDLES ? IDLE_MILLIS : 2 * IDLE_MILLIS;
    // The times lie on a grid, so that the idle tasks of a thread share their transactions.
    askAgainMillis = (task.clock().millis() / interval + 1) * interval;
    slowest()
        .ifPresent(
            slowest ->
                stallLog.watch(
                    hold(),
                    still ->
                        String.format(
                                "The watermark of '%s' has stood at %s for %d s, so no later window"
                                    + " can close. Partition %s holds it, with a backlog of %d. %s",
                                name(),
                                BoundedWindow.formatTimestamp(Instant.ofEpochMilli(hold())),
                                still.toSeconds(),
                                slowest.position.partition(),
                                slowest.position.records(),
                                task.flow().pause())
                            .strip()));
  }

  private Optional<Reading> slowest() {
    return readings.values().stream()
        .filter(reading -> !reading.isOver())
        .min(Comparator.comparingLong(reading -> reading.watermark.get()));
  }

  @Override
  protected long hold() {
    return slowest().map(reading -> reading.watermark.get()).orElse(Watermarks.END);
  }

  @Override
  public Hold heldBy() {
    return slowest()
        .map(reading -> reading.position.partition())
        .map(at -> new Hold(TaskProgress.Kind.PARTITION, at.topic(), at.partition(), ""))
        .orElse(Hold.NOTHING);
  }

  @Override
  public long bundleDueIn() {
    return isDone() ? NEVER : askAgainMillis - task.clock().millis();
  }

  @Override
  public void close() {
    readings.values().forEach(reading -> reading.reader.close());
  }
}
