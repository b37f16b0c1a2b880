package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Produced;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Measures how long some key's output stops after one of two instances is killed, for a running
 * count on Millrace's defaults and on those of plain Kafka Streams with exactly-once.
 */
@Tag("long")
class FailOverGapTest {
  private static final List<String> KEYS = IntStream.range(0, 32).mapToObj(i -> "key" + i).toList();
  private static final int PARTITIONS = 4;

  @TempDir Path dir;

  @Test
  void theGapIsAtMostFiveSecondsAndHalfThatOfPlainKafkaStreams() throws IOException {
    Duration millrace = gap(InstanceProcess.Job.RUNNING_SUM);
    Duration plain = gap(InstanceProcess.Job.PLAIN_STREAMS_COUNT);

    System.out.printf("Gap after kill -9: Millrace %s, plain Kafka Streams %s%n", millrace, plain);
    assertThat(millrace).isLessThanOrEqualTo(Duration.ofSeconds(5));
    assertThat(millrace).isLessThanOrEqualTo(plain.dividedBy(2));
  }

  private Duration gap(InstanceProcess.Job job) throws IOException {
    App app = App.create(PARTITIONS);
    Map<String, Object> reading =
        Map.of(
            "bootstrap.servers",
            app.servers(),
            "isolation.level",
            "read_committed",
            "auto.offset.reset",
            "earliest");
    try (InstanceProcess survivor = new InstanceProcess(app, job, dir.resolve(job + "-1"));
        InstanceProcess victim = new InstanceProcess(app, job, dir.resolve(job + "-2"));
        Producer<String, String> producer =
            new KafkaProducer<>(
                Map.of("bootstrap.servers", app.servers()),
                new StringSerializer(),
                new StringSerializer());
        KafkaConsumer<String, String> consumer =
            new KafkaConsumer<>(reading, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(
          List.of(new TopicPartition(app.output(), 0), new TopicPartition(app.output(), 1)));
      Traffic flow = new Traffic(app, producer, consumer);
      App.await("both instances to have tasks", () -> app.busyMembers() == 2);
      for (int i = 0; i < 10; i++) {
        flow.catchUp();
      }

      flow.round();
      victim.kill();
      long killed = System.nanoTime();
      flow.catchUp();

      assertThat(survivor.log()).doesNotContain("has failed");
      return Duration.ofNanos(System.nanoTime() - killed);
    }
  }

  /** Keeps input coming, and checks that each key's count rises and never passes what was sent. */
  private static final class Traffic {
    private final App app;
    private final Producer<String, String> producer;
    private final KafkaConsumer<String, String> consumer;
    private final Map<String, Long> counts = new HashMap<>();
    private long rounds;

    Traffic(App app, Producer<String, String> producer, KafkaConsumer<String, String> consumer) {
      this.app = app;
      this.producer = producer;
      this.consumer = consumer;
    }

    void round() {
      KEYS.forEach(key -> producer.send(new ProducerRecord<>(app.input(), key, "1")));
      rounds++;
    }

    /** Returns once every key's count includes a record that was sent in this call. */
    void catchUp() {
      long target = rounds + 1;
      App.await(
          "every key to reach " + target,
          () -> {
            round();
            for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(10))) {
              long count = Long.parseLong(record.value());
              assertThat(count).isBetween(counts.getOrDefault(record.key(), 0L) + 1, rounds);
              counts.put(record.key(), count);
            }
            return KEYS.stream().allMatch(key -> counts.getOrDefault(key, 0L) >= target);
          });
    }
  }

  /** Starts the same count in the DSL of Kafka Streams. */
  static void startPlain(App app, Path stateDir) {
    StreamsBuilder builder = new StreamsBuilder();
    builder.stream(app.input(), Consumed.with(Serdes.String(), Serdes.String()))
        .groupByKey(Grouped.with(Serdes.String(), Serdes.String()))
        .count()
        .toStream()
        .mapValues(count -> Long.toString(count))
        .to(app.output(), Produced.with(Serdes.String(), Serdes.String()));
    Properties settings = new Properties();
    settings.put("application.id", app.id());
    settings.put("bootstrap.servers", app.servers());
    settings.put("state.dir", stateDir.toString());
    settings.put("processing.guarantee", "exactly_once_v2");
    new KafkaStreams(builder.build(), settings).start();
  }
}
