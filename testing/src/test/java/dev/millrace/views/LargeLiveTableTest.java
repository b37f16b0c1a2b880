package dev.millrace.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.LiveTable;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.lifecycle.App;
import dev.millrace.views.Instances.Running;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class LargeLiveTableTest {
  private static final int KEYS = 1_000_000;
  private static final int UPDATES = 100;

  /** The value of an input that only looks its key up, and gets no answer. */
  private static final String PROBE = "probe";

  /** When a DoFn first saw each {@code KEY=VALUE}, by {@link System#nanoTime}. */
  private static final Map<String, Long> FIRST_USE = new ConcurrentHashMap<>();

  @TempDir Path dir;

  @Test
  void aMillionKeysFollowUpsertsAndDeletesOnTwoInstances() {
    try (Instances instances = new Instances()) {
      App app = instances.app;
      String topic = instances.compactedTopic();
      instances.produce(KEYS, i -> new ProducerRecord<>(topic, "k" + i, "v" + i));
      long start = System.nanoTime();
      List<Running<Map<String, String>>> both =
          Stream.of("one", "two")
              .map(
                  name ->
                      instances.start(
                          dir.resolve(name),
                          pipeline -> lookUp(pipeline, app, topic),
                          Instances.NO_WARM_UP))
              .toList();
      for (int part = 1; part <= 10; part++) {
        int rows = part * KEYS / 10;
        instances.await(rows + " rows", () -> instances.viewRecords() >= rows);
      }
      instances.await(
          "the table", () -> app.busyMembers() == 2 && both.stream().allMatch(Running::isReady));
      long loadSeconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);

      System.out.printf("Loaded in %d s.%n", loadSeconds);
      update(instances, topic, both);

      assertThat(instances.ask("k0", "k1", "k2", "k999999"))
          .containsExactlyInAnyOrder("k0=null", "k1=new", "k2=null", "k999999=v999999");
      both.forEach(
          each -> assertThat(each.<Integer>query(Map::size)).isEqualTo(KEYS - UPDATES / 2));
    }
  }

  private static PCollectionView<Map<String, String>> lookUp(
      Pipeline pipeline, App app, String topic) {
    PCollectionView<Map<String, String>> table =
        pipeline.apply("Names", LiveTable.of(Lookups.topic(app, topic)));
    app.write(app.read(pipeline).apply("Use", ParDo.of(new Use(table)).withSideInputs(table)));
    return table;
  }

  private static final class Use extends DoFn<KV<String, String>, KV<String, String>> {
    private final PCollectionView<Map<String, String>> table;

    Use(PCollectionView<Map<String, String>> table) {
      this.table = table;
    }

    @ProcessElement
    public void use(ProcessContext context) {
      String key = context.element().getKey();
      String value = String.valueOf(context.sideInput(table).get(key));
      FIRST_USE.putIfAbsent(key + "=" + value, System.nanoTime());
      if (!context.element().getValue().equals(PROBE)) {
        context.output(KV.of(key, value));
      }
    }
  }

  /**
   * Deletes the first even keys and replaces the odd ones, each while its value is cached and
   * elements keep asking for it. Prints the delays.
   */
  private static void update(
      Instances instances, String topic, List<Running<Map<String, String>>> both) {
    long[] toUse = new long[UPDATES];
    long[] toQuery = new long[UPDATES];
    try (Producer<String, String> producer = instances.producer()) {
      producer.partitionsFor(topic);
      int probes = 0;
      for (int i = 0; i < UPDATES; i++) {
        String key = "k" + i;
        String value = i % 2 == 0 ? null : "new";
        both.forEach(each -> assertThat(each.<String>query(map -> map.get(key))).startsWith("v"));
        long sent = System.nanoTime();
        Cluster.await(producer.send(new ProducerRecord<>(topic, key, value)));
        while (toQuery[i] == 0 || !FIRST_USE.containsKey(key + "=" + value)) {
          assertThat(System.nanoTime() - sent).isLessThan(App.PATIENCE.toNanos());
          int partition = probes++ % Instances.PARTITIONS;
          producer.send(new ProducerRecord<>(instances.app.input(), partition, 0L, key, PROBE));
          if (toQuery[i] == 0
              && both.stream()
                  .allMatch(each -> each.query(map -> Objects.equals(map.get(key), value)))) {
            toQuery[i] = System.nanoTime() - sent;
          }
          Cluster.pause(2);
        }
        toUse[i] = FIRST_USE.get(key + "=" + value) - sent;
      }
    }
    print("its first use by a DoFn", toUse);
    print("a query on both instances", toQuery);
  }

  private static void print(String what, long[] nanos) {
    long[] millis = Arrays.stream(nanos).map(TimeUnit.NANOSECONDS::toMillis).sorted().toArray();
    System.out.printf(
        "From an update to %s: median %d ms, 90%% %d ms, worst %d ms%n",
        what, millis[UPDATES / 2], millis[UPDATES * 9 / 10], millis[UPDATES - 1]);
  }
}
