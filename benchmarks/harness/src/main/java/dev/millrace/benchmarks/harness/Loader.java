package dev.millrace.benchmarks.harness;

import dev.millrace.benchmarks.jobs.ClientTuning;
import dev.millrace.benchmarks.jobs.Event;
import dev.millrace.benchmarks.jobs.EventSerializer;
import dev.millrace.benchmarks.jobs.Job;
import dev.millrace.benchmarks.jobs.Keys;
import dev.millrace.benchmarks.jobs.Workload;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Writes a part of a run's input in a transaction, so that an engine sees it all at one instant.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
final class Loader implements AutoCloseable {
  /** Enough that some reach every partition of a shuffle. */
  private static final int CLOSING_KEYS = 64;

  private final Dataset data;
  private final List<String> topics;
  private final Producer<Long, Event> producer;

  Loader(Job job, Dataset data, String suffix) {
    this.data = data;
    topics = job.inputTopics();
    producer =
        new KafkaProducer<>(config(job, suffix), new LongSerializer(), new EventSerializer());
    producer.initTransactions();
  }

  /** Writes the events from {@code from} up to {@code to}, which stay hidden until released. */
  void load(int from, int to) {
    producer.beginTransaction();
    for (long id = from; id < to; id++) {
      int slot =
          data.workload() == Workload.STREAM_JOIN
              ? (int) (id % 2) * Job.PARTITIONS + data.partition(id, Job.PARTITIONS)
              : data.partition(id, topics.size() * Job.PARTITIONS);
      producer.send(
          new ProducerRecord<>(
              topics.get(slot / Job.PARTITIONS),
              slot % Job.PARTITIONS,
              data.timestamp(id),
              id,
              data.event(id)));
    }
    if (data.workload() == Workload.WINDOW) {
      closeWindows(data.closingTimestamp(from));
    }
    producer.flush();
  }

  void release() {
    producer.commitTransaction();
  }

  private void closeWindows(long timestamp) {
    for (int partition = 0; partition < Job.PARTITIONS; partition++) {
      for (int key = 0; key < CLOSING_KEYS; key++) {
        Event closing = new Event(-1L, "closing-" + key, 0L, "", "");
        producer.send(new ProducerRecord<>(topics.get(0), partition, timestamp, -1L, closing));
      }
    }
  }

  /** The rows are older than every event, so the DSL reads them first. */
  static void loadTable(Job job) {
    try (Producer<String, String> table =
        new KafkaProducer<>(
            config(job, "-table"), new StringSerializer(), new StringSerializer())) {
      table.initTransactions();
      table.beginTransaction();
      for (int key = 0; key < job.keys(); key++) {
        table.send(
            new ProducerRecord<>(job.tableTopic(), null, 0L, Keys.name(key), Keys.label(key)));
      }
      table.commitTransaction();
    }
  }

  private static Map<String, Object> config(Job job, String suffix) {
    Map<String, Object> config = new HashMap<>(ClientTuning.PRODUCER);
    config.put(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, job.bootstrapServers());
    config.put(ProducerConfig.TRANSACTIONAL_ID_CONFIG, "harness-" + job.id() + suffix);
    config.put(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, 15 * 60_000);
    return config;
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
