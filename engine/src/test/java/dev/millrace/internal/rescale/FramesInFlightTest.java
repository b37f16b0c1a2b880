package dev.millrace.internal.rescale;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.RowStore;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoreMemory;
import dev.millrace.internal.task.ProgressRow;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.values.WindowedValues;
import org.apache.beam.sdk.values.WindowingStrategy;
import org.jspecify.annotations.Nullable;

class FramesInFlightTest {
  private static final Shuffle SHUFFLE =
      new Shuffle(
          "sum",
          Shuffle.Routing.BY_KEY,
          StringUtf8Coder.of(),
          StringUtf8Coder.of(),
          WindowingStrategy.globalDefault());
  private static final RunCoding CODING = RunCoding.of(SHUFFLE, ValueCoders.UNCHANGED);
  private static final long SENDER = 5;

  /**
   * Whether an element is late follows from the watermark that it meets, so that must not change.
   * Each list has what one old task has yet to take: a rise of the watermark, or 0 for an element.
   */
  @Property(seed = "13", tries = 200)
  void eachElementMeetsTheWatermarkThatItWouldHaveMetInItsOldTask(
      @ForAll @Size(min = 1, max = 4)
          List<@Size(max = 12) List<@IntRange(max = 2) Integer>> oldTasks,
      @ForAll @IntRange(min = 1, max = 5) int count) {
    Map<Integer, List<byte[]>> written = new HashMap<>();
    FramesInFlight frames =
        new FramesInFlight(
            SHUFFLE,
            ValueCoders.UNCHANGED,
            count,
            new NewTasks() {
              @Override
              public void row(int task, byte[] key, byte @Nullable [] value) {
                throw new AssertionError("Frames make no rows.");
              }

              @Override
              public void frame(int task, byte[] frame) {
                written.computeIfAbsent(task, unused -> new ArrayList<>()).add(frame);
              }
            });
    Map<String, Long> expected = new HashMap<>();
    long greatest = 0;
    for (int task = 0; task < oldTasks.size(); task++) {
      Rows rows =
          new RowStore(
              Path.of("never-written"),
              new StoreMemory(1 << 20, 1 << 20),
              new UUID(0, 0),
              (key, value) -> {});
      long watermark = 10 + oldTasks.get(task).size() % 5;
      ProgressRow.SENDER.open(rows, SENDER, 0, 0).set(watermark);
      List<byte[]> untaken = new ArrayList<>();
      for (int rise : oldTasks.get(task)) {
        RunWriter run = new RunWriter(CODING);
        if (rise == 0) {
          String key = "key " + expected.size();
          expected.put(key, watermark);
          ByteWriter bytes = new ByteWriter().value(StringUtf8Coder.of(), key);
          run.add(WindowedValues.valueInGlobalWindow(key), 0, bytes, bytes);
        }
        watermark += rise;
        untaken.add(
            new Frame(
                    SENDER,
                    0,
                    false,
                    false,
                    0,
                    OptionalLong.of(watermark),
                    new ByteReader(run.bytes().toArray()))
                .encode());
      }
      greatest = Math.max(greatest, watermark);
      frames.add(rows, List.of(new FramesInFlight.Sender(SENDER, 0)), untaken.iterator());
    }

    long first = frames.merge();

    Map<String, Long> met = new HashMap<>();
    for (int task = 0; task < count; task++) {
      long watermark = first;
      for (byte[] record : written.getOrDefault(task, List.of())) {
        Frame frame = Frame.decode(record);
        for (RunReader entry = new RunReader(CODING, frame.run()); entry.hasNext(); ) {
          entry.next();
          assertThat(Math.floorMod(RowKeys.hash(entry.keyBytes()), count)).isEqualTo(task);
          assertThat(met.put((String) entry.value(), watermark)).isNull();
        }
        watermark = frame.watermark().orElse(watermark);
      }
      assertThat(watermark).isEqualTo(greatest);
    }
    assertThat(met).isEqualTo(expected);
  }
}
