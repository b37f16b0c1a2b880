package dev.millrace.internal.host;

import dev.millrace.internal.plan.Step;
import dev.millrace.internal.runtime.AssignedTask;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.runtime.TaskThread;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.transaction.ThreadTransaction;
import dev.millrace.internal.transaction.Transition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;

/**
 * Drives all tasks on a TopologyTestDriver, which has no clients to wrap and commits after each
 * record. A record on its own topic gives a turn to every task that can use one. It sends itself
 * one whenever finite work is left, so a piped record has had its whole effect on return.
 */
final class TestDriverScheduler implements TaskDriver {
  /** A turn that is cut short would only be followed by another. */
  private static final long TURN_NANOS = TimeUnit.DAYS.toNanos(1);

  private static final long MAIL_NANOS = 200_000;

  private final InstanceContext instance;
  private final List<StreamsTask> tasks = new ArrayList<>();
  private final ThreadTransaction<AssignedTask> transaction = new ThreadTransaction<>(move -> {});
  private boolean viewsChanged;
  private boolean turnsComing;

  TestDriverScheduler(InstanceContext instance) {
    this.instance = instance;
  }

  String topic() {
    return instance.layout().applicationId() + "-millrace-pump";
  }

  @Override
  public TaskThread newThread(String name) {
    return new CallersThread();
  }

  @Override
  public void add(StreamsTask task) {
    task.assigned().setUp();
    tasks.add(task);
  }

  @Override
  public void close(StreamsTask task) {
    tasks.remove(task);
    task.assigned().close(transaction.leave(task.assigned()));
  }

  @Override
  public void process(StreamsTask task, Record<byte[], byte[]> record) {
    RecordMetadata from = task.context().recordMetadata().orElseThrow();
    ConsumerRecord<byte[], byte[]> consumed =
        new ConsumerRecord<>(
            from.topic(),
            0,
            from.offset(),
            record.timestamp(),
            TimestampType.CREATE_TIME,
            record.key() == null ? ConsumerRecord.NULL_SIZE : record.key().length,
            record.value() == null ? ConsumerRecord.NULL_SIZE : record.value().length,
            record.key(),
            record.value(),
            record.headers(),
            Optional.empty());
    task.assigned()
        .inbox()
        .add(
            new TopicPartition(from.topic(), 0),
            List.of(consumed),
            new OffsetAndMetadata(from.offset() + 1));
    turn(task.assigned());
  }

  /** Takes a record of its own topic. A source's watermark may have been set from outside. */
  void giveTurns() {
    turnsComing = false;
    for (StreamsTask task : tasks) {
      if (dueIn(task) <= 0 || !task.assigned().task().context().stage().topics().isEmpty()) {
        turn(task.assigned());
      }
    }
  }

  private void turn(AssignedTask task) {
    instance
        .failure()
        .ifPresent(
            failure -> {
              throw failure;
            });
    transaction.turn(
        task,
        () -> {
          task.task().turn(TURN_NANOS);
          awaitCalls(task);
        });
  }

  private static void awaitCalls(AssignedTask task) {
    while (task.task().emitFinishedCalls()) {
      LockSupport.parkNanos(MAIL_NANOS);
      if (Thread.currentThread().isInterrupted()) {
        throw new IllegalStateException("Interrupted while calls ran on workers.");
      }
    }
  }

  long dueIn() {
    return tasks.stream().mapToLong(TestDriverScheduler::dueIn).min().orElse(Operator.NEVER);
  }

  private static long dueIn(StreamsTask task) {
    return Math.min(task.assigned().task().dueIn(), task.assigned().task().bundleDueIn());
  }

  /** The driver's producer has no clock of its own. */
  @Override
  public ProducerRecord<byte[], byte[]> outgoing(ProducerRecord<byte[], byte[]> record) {
    viewsChanged |= record.topic().equals(instance.layout().viewTopic());
    return record.timestamp() != null
        ? record
        : new ProducerRecord<>(
            record.topic(),
            record.partition(),
            Math.max(0, instance.clock().processingMillis()),
            record.key(),
            record.value(),
            record.headers());
  }

  @Override
  public void beforeCommit(StreamsTask task) {
    transaction.endBundle(
        task.assigned(),
        () -> {
          task.assigned().task().endBundle();
          task.assigned().sendBundle();
          askForTurnsIfDue(task);
        });
  }

  private void askForTurnsIfDue(StreamsTask task) {
    boolean endless =
        task.assigned().task().context().stage().steps().get(0) instanceof Step.Splittable head
            && !head.isBounded();
    if (!turnsComing && (viewsChanged || (!endless && dueIn(task) <= 0))) {
      // The driver takes records by their time, so the frames that are under way go first.
      task.send(new ProducerRecord<>(topic(), 0, Long.MAX_VALUE, null, new byte[0]));
      turnsComing = true;
    }
    viewsChanged = false;
  }

  /** The driver's commits cannot fail, and need no offsets. */
  @Override
  public void afterCommit() {
    if (transaction.state() == Transition.State.READY) {
      transaction.sendOffsets(() -> {});
      transaction.commit(() -> {}).forEach(AssignedTask::committed);
      instance.countCommit();
    }
  }
}
