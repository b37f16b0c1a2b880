package dev.millrace.simulation.host;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.runtime.AssignedTask;
import dev.millrace.internal.runtime.ThreadTasks;
import dev.millrace.internal.store.RowStore;
import dev.millrace.simulation.kafka.PartitionLog;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A task as Kafka Streams holds it: first restoring its store, and then running. */
final class StreamTaskModel {
  final Job.TaskId id;
  final List<TopicPartition> inputs;

  /** Kafka Streams commits the tasks that have processed a record, and no others. */
  boolean commitNeeded;

  private final SimulatedProcess process;
  private final ThreadProducer producer;
  private final Stage stage;
  private final TopicPartition changelog;
  private final RowStore rows;

  /** A restore must reach this offset, and so waits for transactions that were open before it. */
  private final long restoreEnd;

  private long restored;
  private long lastLogged;
  private @Nullable AssignedTask running;

  StreamTaskModel(SimulatedProcess process, ThreadProducer producer, Job.TaskId id) {
    this.process = process;
    this.producer = producer;
    this.id = id;
    Job job = process.simulation.job;
    stage = job.stage(id);
    inputs =
        job.layout().inputs(stage, id.partition()).stream()
            .map(topic -> new TopicPartition(topic, id.partition()))
            .toList();
    changelog = new TopicPartition(job.layout().changelog(stage), id.partition());
    rows =
        new RowStore(
            process.drive.open(id.toString()),
            process.instance.memory(),
            (key, value) -> requireNonNull(running).log(key, value));
    PartitionLog log = process.simulation.kafka.log(changelog);
    restored = Math.max(log.start(), rows.offset() + 1);
    restoreEnd = log.end();
    lastLogged = rows.offset();
  }

  @Nullable AssignedTask running() {
    return running;
  }

  /** Restores some more, and opens the task in the engine once that is done. */
  void restore(ThreadTasks tasks) {
    int offsets = process.simulation.environment.oneOf(20, 1000, 100_000);
    PartitionLog.Fetch fetch = process.simulation.kafka.log(changelog).read(restored, offsets);
    for (ConsumerRecord<byte[], byte[]> record : fetch.records()) {
      rows.restore(record.key(), record.value(), record.offset());
      lastLogged = record.offset();
    }
    restored = fetch.next();
    if (restored >= restoreEnd) {
      running =
          new AssignedTask(
              process.instance,
              stage,
              id.partition(),
              new AssignedTask.Resources(
                  rows,
                  this::send,
                  new SimulatedTaskThread(process, id),
                  Path.of(System.getProperty("java.io.tmpdir"))));
      tasks.add(running);
    }
  }

  private void send(ProducerRecord<byte[], byte[]> record) {
    long offset = producer.send(record);
    if (record.topic().equals(changelog.topic())) {
      lastLogged = Math.max(lastLogged, offset);
    }
  }

  /** Kafka Streams does this after each commit, even a failed one, and before it closes a store. */
  void checkpoint() {
    commitNeeded = false;
    if (running == null || !running.isDetached()) {
      rows.checkpoint(lastLogged, process.simulation.environment.now());
    }
  }

  void closeStore() {
    checkpoint();
    rows.close();
  }
}
