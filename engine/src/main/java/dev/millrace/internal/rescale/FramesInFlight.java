package dev.millrace.internal.rescale;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.shuffle.FrameReceiver;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.Watermarks;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.PriorityQueue;

/**
 * Deals out the frames that the old tasks have yet to take.
 *
 * <p>Those tasks stand at different watermarks. Under the least of them, an element that is late
 * would open a window that has fired, and under the greatest, one that is on time would be dropped.
 * So their frames are merged in the order of the watermarks at which they would have been taken,
 * and each element meets the same watermark in its new task as it would have in the old one.
 */
final class FramesInFlight {
  /** One task that sends to the stage. */
  record Sender(long number, int partition) {}

  private final RunSplitter splitter;
  private final NewTasks output;
  private final long[] told;
  private final PriorityQueue<OldTask> unfinished =
      new PriorityQueue<>(
          Comparator.<OldTask>comparingLong(task -> task.watermark)
              .thenComparingInt(task -> task.number));
  private int inTurn;

  FramesInFlight(Shuffle shuffle, ValueCoders coders, int count, NewTasks output) {
    this.output = output;
    told = new long[count];
    boolean byKey = shuffle.routing() == Shuffle.Routing.BY_KEY;
    splitter =
        new RunSplitter(
            RunCoding.of(shuffle, coders),
            false,
            entry -> Math.floorMod(byKey ? RowKeys.hash(entry.keyBytes()) : inTurn++, count));
  }

  void add(Rows rows, List<Sender> senders, Iterator<byte[]> frames) {
    unfinished.add(new OldTask(unfinished.size(), rows, senders, frames));
  }

  /** Writes all frames, and returns the watermark at which the new tasks must start. */
  long merge() {
    long first = unfinished.element().watermark;
    long watermark = first;
    Arrays.fill(told, first);
    for (OldTask task; (task = unfinished.poll()) != null; ) {
      watermark = task.watermark;
      if (task.frames.hasNext()) {
        task.take(Frame.decode(task.frames.next()));
        unfinished.add(task);
      }
    }
    for (int task = 0; task < told.length; task++) {
      tell(task, watermark);
    }
    return first;
  }

  private void tell(int task, long watermark) {
    if (told[task] < watermark) {
      told[task] = watermark;
      ByteReader nothing = new ByteReader(new byte[0]);
      output.frame(
          task,
          new Frame(Frame.ALL_SENDERS, 0, false, false, 0, OptionalLong.of(watermark), nothing)
              .encode());
    }
  }

  private void send(int task, boolean draining, ByteWriter run) {
    for (int start = 0, parts = 0; start < run.size(); start += LargeRows.PART_BYTES, parts++) {
      int length = Math.min(LargeRows.PART_BYTES, run.size() - start);
      boolean goesOn = start + length < run.size();
      ByteReader part = new ByteReader(run.array(), start, length);
      output.frame(
          task,
          new Frame(Frame.ALL_SENDERS, 0, draining, goesOn, parts, OptionalLong.empty(), part)
              .encode());
    }
  }

  /** Follows the watermark of an old task through its frames, as {@link Senders} would. */
  private final class OldTask {
    private final int number;
    private final Rows rows;
    private final Iterator<byte[]> frames;
    private final Map<Sender, Long> senders = new HashMap<>();
    private long watermark;
    private long taken;

    OldTask(int number, Rows rows, List<Sender> expected, Iterator<byte[]> frames) {
      this.number = number;
      this.rows = rows;
      this.frames = frames;
      for (Sender sender : expected) {
        senders.put(
            sender,
            ProgressRow.SENDER.open(rows, sender.number, sender.partition, Watermarks.START).get());
      }
      watermark = ProgressRow.LEAST_SENDER.open(rows, 0, 0, Watermarks.START).get();
      taken = ProgressRow.ENTRIES_TAKEN.open(rows, 0, 0, 0).get();
      followSenders();
    }

    private void followSenders() {
      if (!senders.isEmpty()) {
        watermark = Math.max(watermark, Collections.min(senders.values()));
      }
    }

    void take(Frame frame) {
      if (frame.part()) {
        rows.put(FrameReceiver.partKey(frame, frame.earlierParts()), frame.run().rest());
        return;
      }
      ByteWriter whole = new ByteWriter(frame.run().available());
      for (int part = 0; part < frame.earlierParts(); part++) {
        whole.raw(requireNonNull(rows.get(FrameReceiver.partKey(frame, part))));
      }
      whole.raw(frame.run().rest());
      splitter
          .split(new ByteReader(whole.array(), 0, whole.size()), taken, (entry, task) -> {})
          .forEach(
              (task, run) -> {
                tell(task, watermark);
                send(task, frame.draining(), run.bytes());
              });
      taken = 0;
      frame.watermark().ifPresent(next -> hear(frame, next));
    }

    private void hear(Frame frame, long next) {
      if (frame.sender() == Frame.ALL_SENDERS) {
        watermark = Math.max(watermark, next);
      } else if (senders.replace(new Sender(frame.sender(), frame.partition()), next) != null) {
        followSenders();
      }
    }
  }
}
