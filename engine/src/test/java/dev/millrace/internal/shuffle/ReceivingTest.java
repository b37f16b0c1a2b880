package dev.millrace.internal.shuffle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.WindowedValues;

class ReceivingTest {
  private static final int PARTITIONS = 3;

  /** A sender past the last partition is unknown, as after an upgrade. */
  record Report(int partition, long watermark, boolean restart) {}

  @Provide
  Arbitrary<List<Report>> reports() {
    return Combinators.combine(
            Arbitraries.integers().between(0, PARTITIONS),
            Arbitraries.longs().between(-5, 20),
            Arbitraries.of(false, false, true))
        .as(Report::new)
        .list()
        .ofMaxSize(40);
  }

  @Property(tries = 100, seed = "1")
  void theWatermarkIsTheLeastOfAllSendersAndNeverFalls(@ForAll("reports") List<Report> reports) {
    Tasks tasks = new Tasks(PARTITIONS);
    Tasks.HeapRows rows = new Tasks.HeapRows();
    Senders senders = sendersOf(tasks, rows);
    long[] latest = new long[PARTITIONS + 1];
    Arrays.fill(latest, Watermarks.START);
    long expected = Watermarks.START;

    for (Report report : reports) {
      OptionalLong watermark = OptionalLong.of(report.watermark);
      senders.update(
          new Frame(7, report.partition, false, false, 0, watermark, new ByteReader(new byte[0])));
      if (report.restart) {
        senders = sendersOf(tasks, rows);
      }

      latest[report.partition] = report.watermark;
      expected = Math.max(expected, Arrays.stream(latest, 0, PARTITIONS).min().orElseThrow());
      assertThat(senders.least()).isEqualTo(expected);
    }
  }

  private static Senders sendersOf(Tasks tasks, Tasks.HeapRows rows) {
    Senders senders = new Senders(tasks.open(1, rows), 0);
    senders.expect(tasks.plan.stages().get(1), 7);
    return senders;
  }

  @Example
  void aWatermarkOfANewPartitionIsKeptUntilTheReceiverKnowsOfIt() {
    Tasks.HeapRows rows = new Tasks.HeapRows();
    Senders before = sendersOf(new Tasks(1), rows);
    ByteReader noEntries = new ByteReader(new byte[0]);

    for (int partition = 0; partition < 2; partition++) {
      OptionalLong watermark = OptionalLong.of(10 + partition);
      before.update(new Frame(7, partition, false, false, 0, watermark, noEntries));
    }

    assertThat(sendersOf(new Tasks(2), rows).ofSlowest()).isEqualTo(10);
  }

  @Provide
  Arbitrary<List<Integer>> sizes() {
    return Arbitraries.of(0, 1, 100, 200_000, 2_500_000).list().ofMaxSize(6);
  }

  @Property(tries = 15, seed = "1")
  void aReceiverThatRestartsAfterEachEntryTakesEachOnce(@ForAll("sizes") List<Integer> sizes) {
    Tasks tasks = new Tasks(1);
    SendOperator sender =
        new SendOperator(
            tasks.open(0, new Tasks.HeapRows()), tasks.plan.steps(Step.Send.class).get(0));
    for (int size : sizes) {
      sender.accept(WindowedValues.valueInGlobalWindow(KV.of("key", new byte[size])));
    }
    sender.endBundle(42);
    Tasks.HeapRows rows = new Tasks.HeapRows();
    List<Integer> received = new ArrayList<>();
    long watermark = Watermarks.START;

    for (int position = 0; position < tasks.sent.size(); ) {
      assertThat(watermark).isEqualTo(Watermarks.START);
      TaskContext task = tasks.open(1, rows);
      task.setTime(0);
      ReceivingOperator head =
          new ReceivingOperator(task, tasks.plan.steps(Step.Relay.class).get(0)) {
            @Override
            protected void take(RunReader entry) {
              received.add(((byte[]) entry.value()).length);
            }
          };
      byte[] record = tasks.sent.get(position).value();
      assertThat(record.length).isLessThan(1_000_000);
      position += new FrameReceiver(task, head).receive(record) ? 1 : 0;
      watermark = head.upstreamWatermark();
    }

    assertThat(received).isEqualTo(sizes);
    assertThat(watermark).isEqualTo(42);
    assertThat(rows.rows.keySet()).map(Table::of).containsOnly(Table.MARK);
  }
}
