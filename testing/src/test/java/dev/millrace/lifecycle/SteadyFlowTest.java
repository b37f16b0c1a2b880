package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SteadyFlowTest {
  private static final int PARTITIONS = 3;
  private static final int EACH = 40;
  private static final AtomicInteger BUNDLES = new AtomicInteger();

  @TempDir Path dir;

  /** A thread that commits only each second has about 15 bundles here. */
  @Test
  void aThreadThatKeepsUpCommitsOftenAlthoughItIsNeverIdle() {
    App app = App.create(PARTITIONS);
    for (int partition = 0; partition < PARTITIONS; partition++) {
      app.topics()
          .produce(List.of(new ProducerRecord<>(app.input(), partition, "" + partition, "1")));
    }
    Pipeline pipeline = Pipeline.create(app.options(dir));
    app.write(app.read(pipeline).apply(ParDo.of(new SendNext(app.servers(), app.input()))));

    MillraceResult result = App.run(pipeline);
    try {
      assertThat(app.awaitOutput(PARTITIONS * EACH)).doesNotHaveDuplicates();
    } finally {
      result.cancel();
    }

    assertThat(BUNDLES.get()).isGreaterThan(PARTITIONS * EACH / 3);
  }

  /** Puts a partition's next record in it, so that one is always there and never two. */
  private static final class SendNext extends DoFn<KV<String, String>, KV<String, String>> {
    private final String servers;
    private final String topic;
    private transient Producer<String, String> producer;

    SendNext(String servers, String topic) {
      this.servers = servers;
      this.topic = topic;
    }

    @Setup
    public void open() {
      producer =
          new KafkaProducer<>(
              Map.of("bootstrap.servers", servers), new StringSerializer(), new StringSerializer());
    }

    @StartBundle
    public void start() {
      BUNDLES.incrementAndGet();
    }

    @ProcessElement
    public void send(@Element KV<String, String> element, OutputReceiver<KV<String, String>> out) {
      int number = Integer.parseInt(element.getValue());
      if (number < EACH) {
        String key = element.getKey();
        Cluster.await(
            producer.send(new ProducerRecord<>(topic, Integer.valueOf(key), key, number + 1 + "")));
      }
      Cluster.pause(20);
      out.output(element);
    }

    @Teardown
    public void close() {
      producer.close();
    }
  }
}
