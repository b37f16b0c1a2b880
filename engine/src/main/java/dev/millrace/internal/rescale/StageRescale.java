package dev.millrace.internal.rescale;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.bytes.Formats;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.Disk;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.Watermarks;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.IntConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the tasks of one stage into another number of them. The caller passes in every committed
 * record of the old changelog and the frames that were not taken, and then calls {@link #finish}.
 *
 * <p>A row that needs nothing but a new partition goes there at once, and its later changes follow
 * it. The others wait on a disk until all records are in.
 */
public final class StageRescale {
  private final Plan plan;
  private final Stage stage;
  private final Layout layout;
  private final ValueCoders coders;
  private final NewTasks output;
  private final int count;
  private final Scratch scratch;
  private final RowKeys keys;
  private final List<Rows> rows = new ArrayList<>();
  private final List<Rows> frames = new ArrayList<>();
  private final long[] frameCounts;

  /**
   * Prepares the rescale.
   *
   * @param layout the one that the old tasks have run under
   * @param userStates the kind of each state that the stage's first step declares, by its id
   * @param disk an empty disk, which the caller deletes afterwards
   */
  public StageRescale(
      Plan plan,
      Stage stage,
      Layout layout,
      ValueCoders coders,
      Map<String, CellKind> userStates,
      int count,
      Disk disk,
      NewTasks output) {
    this.plan = plan;
    this.stage = stage;
    this.layout = layout;
    this.coders = coders;
    this.output = output;
    this.count = count;
    scratch = new Scratch(disk);
    keys = new RowKeys(stage.steps().get(0), userStates);
    frameCounts = new long[layout.tasks(stage)];
    for (int task = 0; task < frameCounts.length; task++) {
      rows.add(scratch.newSpace());
      frames.add(scratch.newSpace());
    }
  }

  /** Takes the next record of an old task's changelog. */
  public void addRow(int task, byte[] key, byte @Nullable [] value) {
    Formats.check("A changelog record", key[0], Table.VERSION);
    OptionalInt hash = keys.hashIfPlain(key);
    if (hash.isPresent()) {
      output.row(Math.floorMod(hash.getAsInt(), count), key, value);
    } else if (value == null) {
      rows.get(task).delete(key);
    } else {
      rows.get(task).put(key, value);
    }
  }

  /** Returns the offset in its shuffle that an old task has stored, once all its rows are in. */
  public OptionalLong storedPosition(int task) {
    long topic = Names.hash(layout.shuffleTopic(stage.id()));
    long offset = ProgressRow.POSITION.open(rows.get(task), topic, 0, -1).get();
    return offset < 0 ? OptionalLong.empty() : OptionalLong.of(offset);
  }

  /** Takes the next frame that an old task has yet to finish. */
  public void addFrame(int task, byte[] frame) {
    frames.get(task).put(frameKey(frameCounts[task]++), frame);
  }

  private static byte[] frameKey(long index) {
    return new ByteWriter(Long.BYTES).sortable(index).toArray();
  }

  /**
   * Writes all that is left.
   *
   * @param moved hears how many old tasks' keyed rows have been moved
   * @return how many keys went to several tasks, because nothing tells which is theirs
   * @throws IllegalStateException if the rows do not add up, in which case the output is useless
   */
  public long finish(IntConsumer moved) {
    List<Rows> oldTasks =
        rows.stream().<Rows>map(each -> new LargeRows(each, Long.MAX_VALUE)).toList();
    NewRows newRows = new NewRows(count, output, scratch);
    LongKeys longKeys = new LongKeys(oldTasks, newRows, scratch);
    for (int task = 0; task < oldTasks.size(); task++) {
      new KeyedRows(keys, longKeys, newRows).move(task, oldTasks.get(task));
      moved.accept(task + 1);
    }
    StoredWork work = new StoredWork(oldTasks, newRows, scratch, coders);
    for (Step.Calling step : stage.steps(Step.Calling.class)) {
      work.move(step, plan.names().number(step.name()));
    }
    requireSameHolds(newRows.finish(stored(Table.IDS.key().toArray(), 0).max().orElseThrow()));
    writeMarks(newRows, mergeFrames(oldTasks));
    return longKeys.copied();
  }

  /** A hold that no known row accounts for would be lost, and let a watermark pass too early. */
  private void requireSameHolds(long found) {
    long counted = 0;
    for (Rows task : rows) {
      for (Iterator<StoredRow> holds = task.withPrefix(Table.HOLD.key().u8(0).toArray());
          holds.hasNext(); ) {
        counted += new ByteReader(holds.next().value()).varint();
      }
    }
    if (counted != found) {
      throw new IllegalStateException(
          "'%s' cannot be rescaled: it counts %d watermark holds, but its rows account for %d. Start it with its old partition count."
              .formatted(stage.name(), counted, found));
    }
  }

  private long mergeFrames(List<Rows> oldTasks) {
    Shuffle shuffle = stage.shuffle().orElseThrow();
    List<FramesInFlight.Sender> senders = new ArrayList<>();
    for (Stage sender : plan.senders(shuffle)) {
      for (int task = 0; task < layout.tasks(sender); task++) {
        senders.add(new FramesInFlight.Sender(layout.senderNumber(sender), task));
      }
    }
    FramesInFlight inFlight = new FramesInFlight(shuffle, coders, count, output);
    for (int task = 0; task < oldTasks.size(); task++) {
      Rows ofTask = frames.get(task);
      inFlight.add(
          oldTasks.get(task),
          senders,
          LongStream.range(0, frameCounts[task])
              .mapToObj(index -> requireNonNull(ofTask.get(frameKey(index))))
              .iterator());
    }
    return inFlight.merge();
  }

  /** The senders' own watermarks are left out, as each sends its own again when it starts. */
  private void writeMarks(NewRows newRows, long watermark) {
    Map<ByteKey, Long> marks = new TreeMap<>();
    marks.put(new ByteKey(ProgressRow.LEAST_SENDER.key(0, 0)), watermark);
    for (int index = 0; index < 2; index++) {
      byte[] key = ProgressRow.KEYED_WATERMARK.key(0, index);
      marks.put(new ByteKey(key), stored(key, Watermarks.START).min().orElseThrow());
    }
    marks.values().removeIf(value -> value == Watermarks.START);
    // Without this mark, clock timers that were due in time and wait for a view would be dropped.
    byte[] overtakenAt = ProgressRow.KEYED_WATERMARK.key(0, 2);
    for (byte[] key :
        List.of(ProgressRow.DRAINING.key(0, 0), ProgressRow.VIEW_VERSION.key(0, 0), overtakenAt)) {
      stored(key, 0)
          .filter(value -> value > 0)
          .max()
          .ifPresent(value -> marks.put(new ByteKey(key), value));
    }
    for (int task = 0; task < count; task++) {
      Rows target = newRows.of(task);
      marks.forEach(
          (key, value) -> target.insert(key.bytes(), new ByteWriter().sortable(value).toArray()));
    }
  }

  /** Returns the number that each old task has in a row. */
  private LongStream stored(byte[] key, long absent) {
    return rows.stream().mapToLong(task -> new StoredLong(task, key, absent).get());
  }
}
