package dev.millrace.benchmarks.streams;

import dev.millrace.benchmarks.jobs.ClientTuning;
import dev.millrace.benchmarks.jobs.Event;
import dev.millrace.benchmarks.jobs.EventDeserializer;
import dev.millrace.benchmarks.jobs.EventSerializer;
import dev.millrace.benchmarks.jobs.Events;
import dev.millrace.benchmarks.jobs.Job;
import dev.millrace.benchmarks.jobs.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.slf4j.LoggerFactory;

/**
 * The limit: a transactional loop that decodes every event and writes as many as the workload does,
 * with no shuffle, state or lookup.
 */
public final class LimitEngine {
  private LimitEngine() {}

  public static void main(String[] args) {
    Job job = Job.accept(args);
    for (int thread = 0; thread < Job.THREADS; thread++) {
      int share = thread;
      Thread loop = new Thread(() -> run(job, share));
      loop.setUncaughtExceptionHandler(
          (failed, cause) -> {
            LoggerFactory.getLogger(LimitEngine.class).error("The loop failed", cause);
            Runtime.getRuntime().halt(1);
          });
      loop.start();
    }
  }

  private static void run(Job job, int share) {
    try (Consumer<Long, Event> consumer = consumer(job, share);
        Producer<String, Event> producer = producer(job, share)) {
      producer.initTransactions();
      while (true) {
        producer.beginTransaction();
        producer.sendOffsetsToTransaction(
            copyForOneInterval(job, consumer, producer), consumer.groupMetadata());
        producer.commitTransaction();
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  private static Map<TopicPartition, OffsetAndMetadata> copyForOneInterval(
      Job job, Consumer<Long, Event> consumer, Producer<String, Event> producer) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    String topic = job.outputTopic();
    int oneIn = job.workload().inputsPerOutput();
    boolean keyed = job.workload() != Workload.MERGE;
    long start = System.nanoTime();
    while (TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start) < job.commitMillis()) {
      ConsumerRecords<Long, Event> records = consumer.poll(Duration.ofMillis(50));
      for (ConsumerRecord<Long, Event> record : records) {
        Event event = record.value();
        if (event.getId() % oneIn == 0 && !Events.isClosing(event.getAmount())) {
          producer.send(new ProducerRecord<>(topic, keyed ? event.getKey() : null, event));
        }
      }
      offsets.putAll(records.nextOffsets());
    }
    return offsets;
  }

  private static Consumer<Long, Event> consumer(Job job, int share) {
    Map<String, Object> config = new HashMap<>(ClientTuning.CONSUMER);
    config.put(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, job.bootstrapServers());
    config.put(ConsumerConfig.GROUP_ID_CONFIG, job.id());
    config.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    config.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
    List<TopicPartition> partitions = new ArrayList<>();
    for (String topic : job.inputTopics()) {
      for (int partition = share; partition < Job.PARTITIONS; partition += Job.THREADS) {
        partitions.add(new TopicPartition(topic, partition));
      }
    }
    Consumer<Long, Event> consumer =
        new KafkaConsumer<>(config, new LongDeserializer(), new EventDeserializer());
    consumer.assign(partitions);
    return consumer;
  }

  private static Producer<String, Event> producer(Job job, int share) {
    Map<String, Object> config = new HashMap<>(ClientTuning.PRODUCER);
    config.put(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, job.bootstrapServers());
    config.put(ProducerConfig.TRANSACTIONAL_ID_CONFIG, job.id() + "-" + share);
    return new KafkaProducer<>(config, new StringSerializer(), new EventSerializer());
  }
}
