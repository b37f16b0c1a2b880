package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.snapshot.Snapshot;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Measures a rescale against a plain restore from the changelog, and the gap that a snapshot leaves
 * in the output. Its name keeps it out of the tests: see docs/snapshots.md.
 *
 * <p>Each instance is a JVM of its own with {@code -Xmx512m} and an empty disk. A time runs from
 * its call of {@code run()} until keys in every partition have answered from their state.
 */
class RescaleBenchmark {
  private static final int MEGABYTES = Integer.getInteger("megabytes", 1024);
  private static final int VALUE_BYTES = Integer.getInteger("valueBytes", 1000);
  private static final Duration PATIENCE = Duration.ofMinutes(20);
  private static final int PROBES = 100;
  private static final String FILL = "fill";

  private @TempDir Path dir;

  enum Job {
    HOARD
  }

  /** These are milliseconds. The time of a rescale includes the restore of the new tasks. */
  private record Times(long restore, long copy, long rescale) {}

  @Test
  void rescale() throws IOException {
    Times small = measure(MEGABYTES / 10);
    Times large = measure(MEGABYTES);
    System.out.printf(
        "Ten times the state takes %.1f times as long.%n", (double) large.rescale / small.rescale);
    assertThat(large.rescale)
        .isLessThanOrEqualTo(3 * large.restore)
        .isLessThanOrEqualTo(12 * small.rescale);
  }

  private Times measure(int megabytes) throws IOException {
    App app = App.create(2);
    fill(app, megabytes);
    long restore;
    try (InstanceProcess plain = start(app, 3)) {
      restore = probe(app, 2) - number(plain, "Running at (\\d+)");
      plain.terminate();
    }
    try (InstanceProcess wide = start(app, 7)) {
      long rescale = probe(app, 3) - number(wide, "Running at (\\d+)");
      Times times = new Times(restore, number(wide, "Rescaled .* in (\\d+) ms"), rescale);
      System.out.printf(
          "%d MB in values of %d bytes: a plain restore takes %d ms. A rescale from 3 to 7 takes %d ms (%.1f times), of which the copy is %d ms.%n",
          megabytes,
          VALUE_BYTES,
          restore,
          times.rescale,
          (double) times.rescale / restore,
          times.copy);
      return times;
    }
  }

  @Test
  void snapshotUnderLoad() throws IOException {
    App app = App.create(2);
    fill(app, MEGABYTES / 10);
    try (InstanceProcess instance = start(app, 3)) {
      probe(app, 2);
      long start = System.currentTimeMillis();
      CompletableFuture<Snapshot> taking =
          CompletableFuture.supplyAsync(
              () -> {
                Cluster.pause(3000);
                Snapshot snapshot = new Rewinder(app, dir.resolve("snapshot")).snapshot();
                Cluster.pause(3000);
                return snapshot;
              },
              job -> new Thread(job).start());
      long gap = longestGapUntil(app, taking);
      System.out.printf(
          "A snapshot of %d MB took %d ms at 5,000 records a second. The longest gap in the output was %d ms.%n",
          taking.join().bytes() >> 20, System.currentTimeMillis() - start - 6000, gap);
      instance.terminate();
      assertThat(gap).isLessThanOrEqualTo(2000);
    }
  }

  /** Sends 5,000 records a second, and watches the committed output. */
  @SuppressWarnings("FutureReturnValueIgnored") // A record that is lost only lightens the load.
  private static long longestGapUntil(App app, CompletableFuture<?> end) {
    Map<String, Object> servers = Map.of("bootstrap.servers", app.servers());
    Map<String, Object> committed =
        Map.of("bootstrap.servers", app.servers(), "isolation.level", "read_committed");
    try (var producer =
            new KafkaProducer<>(servers, new StringSerializer(), new StringSerializer());
        var consumer =
            new KafkaConsumer<>(committed, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(
          List.of(new TopicPartition(app.output(), 0), new TopicPartition(app.output(), 1)));
      consumer.seekToBeginning(consumer.assignment());
      long start = System.currentTimeMillis();
      long last = start;
      long longest = 0;
      for (long sent = 0; !end.isDone(); ) {
        for (; sent < 5 * (System.currentTimeMillis() - start); sent++) {
          producer.send(new ProducerRecord<>(app.input(), String.valueOf(sent % 1000), ""));
        }
        boolean heard = !consumer.poll(Duration.ofMillis(5)).isEmpty();
        long now = System.currentTimeMillis();
        longest = Math.max(longest, now - last);
        last = heard ? now : last;
      }
      return longest;
    }
  }

  private void fill(App app, int megabytes) throws IOException {
    int keys = (int) (((long) megabytes << 20) / VALUE_BYTES);
    app.topics()
        .produce(
            () ->
                IntStream.range(0, keys)
                    .mapToObj(key -> new ProducerRecord<>(app.input(), String.valueOf(key), FILL))
                    .iterator());
    try (InstanceProcess instance = start(app, 3)) {
      probe(app, 1);
      // Each task has answered a probe from each partition, and so has taken all before it.
      instance.terminate();
    }
  }

  private InstanceProcess start(App app, int partitions) throws IOException {
    List<String> jvm = List.of("-XX:TieredStopAtLevel=4", "-DvalueBytes=" + VALUE_BYTES);
    return new InstanceProcess(
        RescaleBenchmark.class,
        jvm,
        app,
        Job.HOARD,
        Files.createTempDirectory(dir, "state"),
        "--shufflePartitions=" + partitions);
  }

  /** Asks for the state of some keys for the given time, and returns when all have answered. */
  private static long probe(App app, int round) {
    app.topics()
        .produce(
            IntStream.range(0, PROBES)
                .mapToObj(key -> new ProducerRecord<>(app.input(), String.valueOf(key), ""))
                .toList());
    List<ConsumerRecord<String, String>> answers =
        app.topics()
            .consume(
                app.output(),
                new StringDeserializer(),
                new StringDeserializer(),
                round * PROBES,
                PATIENCE);
    assertThat(answers).allMatch(answer -> answer.value().equals(String.valueOf(VALUE_BYTES)));
    return System.currentTimeMillis();
  }

  private static long number(InstanceProcess process, String pattern) {
    Matcher found = Pattern.compile(pattern).matcher(process.log());
    assertThat(found.find()).as(pattern).isTrue();
    return Long.parseLong(found.group(1));
  }

  /** Keeps random bytes for each key: in a value for half of them, and in a bag for the others. */
  private static final class Hoard extends DoFn<KV<String, String>, KV<String, String>> {
    @StateId("value")
    private final StateSpec<ValueState<byte[]>> valueSpec = StateSpecs.value(ByteArrayCoder.of());

    @StateId("bag")
    private final StateSpec<BagState<byte[]>> bagSpec = StateSpecs.bag(ByteArrayCoder.of());

    @StateId("asked")
    private final StateSpec<ValueState<Long>> askedSpec = StateSpecs.value();

    @ProcessElement
    public void process(
        @Element KV<String, String> element,
        @StateId("value") ValueState<byte[]> value,
        @StateId("bag") BagState<byte[]> bag,
        @StateId("asked") ValueState<Long> asked,
        OutputReceiver<KV<String, String>> out) {
      int key = Integer.parseInt(element.getKey());
      if (element.getValue().equals(FILL)) {
        byte[] bytes = new byte[VALUE_BYTES];
        new SplittableRandom(key).nextBytes(bytes);
        if (key % 2 == 0) {
          value.write(bytes);
        } else {
          bag.add(bytes);
        }
      } else {
        asked.write(Objects.requireNonNullElse(asked.read(), 0L) + 1);
        byte[] bytes = key % 2 == 0 ? value.read() : bag.read().iterator().next();
        out.output(KV.of(element.getKey(), String.valueOf(bytes.length)));
      }
    }
  }

  public static void main(String[] args) throws IOException {
    App app = new App(args[0], args[1], args[2], args[3]);
    Pipeline pipeline = Pipeline.create(app.options(Path.of(args[5]), args[6]));
    app.write(app.read(pipeline).apply("Hoard", ParDo.of(new Hoard())));
    System.out.println("Running at " + System.currentTimeMillis());
    pipeline.run();
    System.in.transferTo(OutputStream.nullOutputStream());
    Runtime.getRuntime().halt(1);
  }
}
