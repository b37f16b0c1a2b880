package dev.millrace.views;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.lifecycle.App;
import dev.millrace.views.Instances.Running;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("long")
class LargeLiveTableTest {
  private static final int KEYS = 1_000_000;
  private static final int UPDATES = 100;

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
                          pipeline -> Lookups.fromTable(pipeline, app, topic),
                          Instances.NO_WARM_UP))
              .toList();
      for (int part = 1; part <= 10; part++) {
        int rows = part * KEYS / 10;
        instances.await(rows + " rows", () -> instances.viewRecords() >= rows);
      }
      instances.await(
          "the table", () -> app.busyMembers() == 2 && both.stream().allMatch(Running::isReady));
      long loadSeconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);

      long[] millis = delays(instances, topic, both);

      System.out.printf(
          "Loaded in %d s. From an update to a lookup on both instances: median %d ms, 90%% %d ms,"
              + " worst %d ms%n",
          loadSeconds, millis[UPDATES / 2], millis[UPDATES * 9 / 10], millis[UPDATES - 1]);
      assertThat(instances.ask("k0", "k1", "k2", "k999999"))
          .containsExactlyInAnyOrder("k0=null", "k1=new", "k2=null", "k999999=v999999");
      both.forEach(
          each -> assertThat(each.<Integer>query(Map::size)).isEqualTo(KEYS - UPDATES / 2));
    }
  }

  /** Deletes the first even keys and replaces the odd ones, each while its value is cached. */
  private static long[] delays(
      Instances instances, String topic, List<Running<Map<String, String>>> both) {
    long[] millis = new long[UPDATES];
    try (Producer<String, String> producer = instances.producer()) {
      producer.partitionsFor(topic);
      for (int i = 0; i < UPDATES; i++) {
        String key = "k" + i;
        String value = i % 2 == 0 ? null : "new";
        both.forEach(each -> assertThat(each.<String>query(map -> map.get(key))).startsWith("v"));
        long sent = System.nanoTime();
        Cluster.await(producer.send(new ProducerRecord<>(topic, key, value)));
        while (!both.stream()
            .allMatch(each -> each.query(map -> Objects.equals(map.get(key), value)))) {
          assertThat(System.nanoTime() - sent).isLessThan(App.PATIENCE.toNanos());
          Cluster.pause(2);
        }
        millis[i] = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - sent);
      }
    }
    Arrays.sort(millis);
    return millis;
  }
}
