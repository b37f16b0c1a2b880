package dev.millrace.internal.parallel;

import static dev.millrace.internal.parallel.CallingTask.parallel;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.binding.CallOptions;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.store.Table;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.beam.sdk.transforms.DoFn;
import org.junit.jupiter.api.Test;

class ParallelParDoOperatorTest {
  @Property(tries = 30, seed = "12")
  void outputsKeepTheirOrderHoweverCallsEndAndOptionsChange(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> expected = new ArrayList<>();
    try (CallingTask calling = new CallingTask(new Echo(), parallel(4))) {
      for (int move = 0; move < 300; move++) {
        int choice = random.nextInt(100);
        if (choice < 40) {
          expected.add("e" + move);
          calling.add("e" + move, move);
        } else if (choice < 70 && !calling.workers.running.isEmpty()) {
          calling.workers.endCall(random.nextInt(calling.workers.running.size()));
        } else if (choice < 98) {
          calling.task.turn(random.nextInt(2));
        } else {
          calling.reopen(choice == 98 ? CallOptions.NONE : parallel(1 + random.nextInt(8)));
        }
      }
      calling.finish();

      assertThat(calling.outputs).isEqualTo(expected);
      assertThat(calling.rows.withPrefix(Table.HOLD.key().toArray())).isExhausted();
      assertThat(calling.rows.withPrefix(Table.QUEUE_ITEM.key().toArray())).isExhausted();
    }
  }

  @Test
  void aSlowStepRunsItsLimitOfCallsAndLeavesTheRestOfItsInputUnread() {
    try (CallingTask calling = new CallingTask(new Echo(), parallel(5))) {
      IntStream.range(0, 1000).forEach(i -> calling.add("e", 0));
      calling.settle();

      assertThat(calling.workers.running).hasSize(5);
      assertThat(calling.task.context().elements()).isEqualTo(10);
    }
  }

  @Test
  void callsStopWhenTheOutputsBehindASlowOneFillTheBudget() {
    try (CallingTask calling = new CallingTask(new Inflate(), parallel(4))) {
      IntStream.range(0, 200).forEach(i -> calling.add("e", 0));
      int ended = 0;
      for (calling.settle(); calling.workers.running.size() > 1; calling.settle(), ended++) {
        calling.workers.endCall(1);
      }

      assertThat(calling.outputs).isEmpty();
      assertThat((long) ended).isBetween(5L, calling.bufferBytes() / 2 / Inflate.BYTES + 4);
      calling.finish();
      assertThat(calling.outputs).hasSize(200);
    }
  }

  @Test
  void anElementHoldsTheWatermarkThatItArrivedUnderEvenIfItIsLate() {
    try (CallingTask calling = new CallingTask(new Echo(), parallel(4))) {
      calling.watermark(10);
      calling.add("on time", 500);
      calling.watermark(20);
      calling.add("late", 0);
      calling.watermark(30);
      calling.settle();
      assertThat(calling.outputWatermark()).isEqualTo(10);

      calling.reopen(parallel(4));
      calling.settle();
      assertThat(calling.outputWatermark()).isEqualTo(10);

      calling.workers.endCall(0);
      calling.settle();
      assertThat(calling.outputWatermark()).isEqualTo(20);

      calling.finish();
      assertThat(calling.outputWatermark()).isEqualTo(30);
    }
  }

  @Test
  void theBackOffDoublesUpToHalfAMinuteAndThenTheElementIsADeadLetter() {
    CallOptions options = new CallOptions(Map.of(), Map.of("Call", 11), Map.of("Call", "failed"));
    try (CallingTask calling = new CallingTask(new Echo(), options)) {
      calling.add("bad", 0);
      calling.add("good", 0);
      calling.finish();

      assertThat(calling.workers.backOffMillis)
          .containsExactly(
              100L, 200L, 400L, 800L, 1600L, 3200L, 6400L, 12_800L, 25_600L, 30_000L, 30_000L);
      assertThat(calling.outputs).containsExactly("good");
      assertThat(calling.sent)
          .filteredOn(record -> record.topic().equals("failed"))
          .map(record -> new String(record.value(), UTF_8))
          .containsExactly("bad");
    }
  }

  @Test
  void anOutageStopsTheInputOnceAThousandElementsBackOff() {
    CallOptions options = new CallOptions(Map.of(), Map.of("Call", 3), Map.of());
    try (CallingTask calling = new CallingTask(new Echo(), options)) {
      IntStream.range(0, 2000).forEach(i -> calling.add("bad", 0));
      for (calling.settle(); !calling.workers.running.isEmpty(); calling.settle()) {
        calling.workers.endCall(0);
      }

      assertThat(calling.task.context().elements()).isBetween(1000L, 1002L);
    }
  }

  @Test
  void anElementIsStoredAsItsVersionItsHoldAndARunAndAnotherVersionIsRefused() {
    try (CallingTask calling = new CallingTask(new Echo(), parallel(1))) {
      calling.watermark(1);
      calling.add("a", 2);
      calling.settle();
      long step = Names.hash("Call/ParMultiDo(Echo)");
      byte[] key = Table.QUEUE_ITEM.key().u8(Long.BYTES).sortable(step).sortable(0).toArray();
      byte[] item = calling.rows.get(key);

      assertThat(HexFormat.of().formatHex(item)).isEqualTo("018000000000000001030401020161");
      assertThat(calling.rows.get(Table.HOLD.key().u8(3).sortable(step).sortable(1).toArray()))
          .containsExactly(1);

      item[0] = 2;
      calling.reopen(parallel(1));
      assertThatThrownBy(calling::settle).hasMessageContaining("has format version 2");
    }
  }

  @Test
  void copiesAreTornDownAtTheSameTimeAndTheCloseWaitsForAll() {
    ExecutorService threads = Executors.newCachedThreadPool();
    try (CallingTask calling = new CallingTask(new Meet(), parallel(Meet.COPIES))) {
      calling.workers.threads = threads;
      IntStream.range(0, Meet.COPIES).forEach(i -> calling.add("e", 0));
      while (calling.outputs.size() < Meet.COPIES) {
        calling.settle();
        calling.clock.advance(1);
      }
    } finally {
      threads.shutdownNow();
    }

    assertThat(Meet.TORN_DOWN).hasValue(Meet.COPIES);
  }

  /** Neither a call nor a teardown ends until all copies are in it. */
  private static final class Meet extends DoFn<String, String> {
    static final int COPIES = 4;
    static final CyclicBarrier ALL = new CyclicBarrier(COPIES);
    static final AtomicInteger TORN_DOWN = new AtomicInteger();

    @ProcessElement
    public void process(@Element String value, OutputReceiver<String> out) throws Exception {
      ALL.await(30, TimeUnit.SECONDS);
      out.output(value);
    }

    @Teardown
    public void tearDown() throws Exception {
      int arrival = ALL.await(5, TimeUnit.SECONDS);
      Thread.sleep(20L * arrival);
      TORN_DOWN.incrementAndGet();
    }
  }

  private static final class Echo extends DoFn<String, String> {
    @ProcessElement
    public void process(@Element String value, OutputReceiver<String> out) {
      out.output(value);
      if (value.equals("bad")) {
        throw new IllegalArgumentException(value);
      }
    }
  }

  private static final class Inflate extends DoFn<String, String> {
    static final int BYTES = 50_000;

    @ProcessElement
    public void process(@Element String value, OutputReceiver<String> out) {
      out.output(value.repeat(BYTES));
    }
  }
}
