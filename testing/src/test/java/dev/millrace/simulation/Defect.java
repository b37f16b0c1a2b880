package dev.millrace.simulation;

import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.transaction.Transition.State;
import dev.millrace.simulation.host.ThreadProducer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Bugs that are put between the engine and Kafka on purpose, to show that the simulation can fail.
 * Each has the effect that the named bug in the engine would have.
 */
enum Defect {
  /** What a bundle sends as it ends misses its own transaction, and goes out with the next. */
  COMMIT_BEFORE_THE_BUNDLE_ENDS(
      "The watermarks that fell",
      parts ->
          new ThreadProducer(parts) {
            private final List<ProducerRecord<byte[], byte[]>> late = new ArrayList<>();
            private int fromLastTransaction;

            @Override
            protected long send(ProducerRecord<byte[], byte[]> record) {
              if (state() != State.SEALED) {
                return super.send(record);
              }
              late.add(record);
              return -1;
            }

            @Override
            protected void sendOffsets(
                Map<TopicPartition, OffsetAndMetadata> offsets, boolean inGroup) {
              super.sendOffsets(offsets, inGroup);
              late.subList(0, fromLastTransaction).forEach(super::send);
              late.subList(0, fromLastTransaction).clear();
              fromLastTransaction = late.size();
            }
          }),

  /** A frame's watermark goes out in front of the elements that it covers. */
  WATERMARK_AHEAD_OF_ITS_DATA(
      "The output",
      parts ->
          new ThreadProducer(parts) {
            @Override
            protected long send(ProducerRecord<byte[], byte[]> record) {
              if (record.topic().endsWith("-shuffle")) {
                Frame frame = Frame.decode(record.value());
                frame.run().rest(); // What is left of the frame is its watermark.
                super.send(
                    new ProducerRecord<>(record.topic(), record.partition(), null, frame.encode()));
              }
              return super.send(record);
            }
          }),

  /** Holds are not logged, so a task that is restored has lost them. */
  LOST_HOLD(
      "released more often than it was taken",
      parts -> unlogged(parts, record -> isRow(record, Table.HOLD))),

  /** The release of a hold is not logged, so a task that is restored holds for ever. */
  LEAKED_HOLD(
      "A watermark is held for ever",
      parts -> unlogged(parts, record -> isRow(record, Table.HOLD) && record.value() == null)),

  /** The deletion of a window's state is not logged. */
  ROW_THAT_OUTLIVES_ITS_WINDOW(
      "A row has outlived its window",
      parts -> unlogged(parts, record -> isRow(record, Table.CELL) && record.value() == null)),

  /** A thread that has been thrown out of the group can still commit. */
  UNFENCED_ZOMBIE(
      "The output",
      parts ->
          new ThreadProducer(parts) {
            @Override
            protected void sendOffsets(
                Map<TopicPartition, OffsetAndMetadata> offsets, boolean inGroup) {
              super.sendOffsets(offsets, true);
            }
          }),

  /** A commit that has timed out counts as done. */
  UNKNOWN_OUTCOME_TAKEN_FOR_A_COMMIT(
      "The output",
      parts ->
          new ThreadProducer(parts) {
            @Override
            protected void commit() {
              try {
                super.commit();
              } catch (TimeoutException e) {
                reconnect();
              }
            }
          }),

  /** A producer goes on although the coordinator has left out a marker, as Kafka's own does. */
  UNCHECKED_MARKERS(
      "The output",
      parts ->
          new ThreadProducer(parts) {
            @Override
            protected void checkMarkers() {
              // The records take the outcome of the producer's next transaction.
            }
          }),

  /** A transaction is aborted although it has committed in some partitions, as Kafka's own is. */
  ABORTS_AN_UNRECORDED_COMMIT(
      "The output",
      parts ->
          new ThreadProducer(parts) {
            @Override
            protected void lookForCommitMarkers() {
              // The other partitions and the offsets get an abort marker.
            }
          }),

  /** A producer registers while its commit is on its way, and so never learns the outcome. */
  REGISTERS_WITH_A_COMMIT_IN_DOUBT(
      "The output",
      parts ->
          new ThreadProducer(parts) {
            @Override
            protected void awaitOutcome(Runnable beforeMarkers) {
              // A commit that loses a marker is then repaired as an abort.
            }
          });

  /** The check that must notice the defect names this in its failure. */
  final String symptom;

  final Function<ThreadProducer.Parts, ThreadProducer> producers;

  Defect(String symptom, Function<ThreadProducer.Parts, ThreadProducer> producers) {
    this.symptom = symptom;
    this.producers = producers;
  }

  private static ThreadProducer unlogged(
      ThreadProducer.Parts parts, Predicate<ProducerRecord<byte[], byte[]>> dropped) {
    return new ThreadProducer(parts) {
      @Override
      protected long send(ProducerRecord<byte[], byte[]> record) {
        return dropped.test(record) ? -1 : super.send(record);
      }
    };
  }

  private static boolean isRow(ProducerRecord<byte[], byte[]> record, Table table) {
    return record.topic().endsWith("-changelog") && Table.of(record.key()) == table;
  }
}
