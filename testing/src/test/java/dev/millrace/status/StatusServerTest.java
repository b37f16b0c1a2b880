package dev.millrace.status;

import static dev.millrace.status.Local.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.MillraceResult;
import dev.millrace.micrometer.MillraceMetrics;
import dev.millrace.testing.support.Topics;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatusServerTest {
  private static final long MINUTE = 60_000;
  private static final MBeanServer JMX = ManagementFactory.getPlatformMBeanServer();

  @TempDir Path directory;

  @Test
  void followsHoldsToTheirRootAndCountsWhatPasses() throws Exception {
    Shop shop = Shop.create();
    Local server = Local.onFreePort();
    ObjectName beans = new ObjectName("millrace:application=" + shop.id() + ",*");
    MillraceResult result = shop.start(directory, "--statusPort=" + server.port());
    MeterRegistry registry = new SimpleMeterRegistry();
    MillraceMetrics binder = new MillraceMetrics(result);
    try {
      binder.bindTo(registry);
      assertThat(server.get("/health").statusCode()).isEqualTo(200);
      eventually(() -> assertThat(server.get("/ready").statusCode()).isEqualTo(200));

      shop.order(1, MINUTE, 0, 1, 2, 3);
      shop.order(1, 2 * MINUTE, 2);
      shop.order(1, 9 * MINUTE, 0, 1, 3);
      eventually(
          () ->
              assertThat(reasons(server))
                  .anyMatch(
                      reason ->
                          reason.contains("waits for the window (global) of the side input 'Table"))
                  .last()
                  .asString()
                  .startsWith("Partition 0 of topic '" + shop.prices()));

      shop.sendPrices();
      eventually(
          () ->
              assertThat(server.stage(Shop.MARKUP).get("watermark").asLong())
                  .isEqualTo(2 * MINUTE));
      eventually(
          () ->
              assertThat(reasons(server))
                  .last()
                  .isEqualTo(
                      "Partition 2 of topic '"
                          + shop.orders()
                          + "' holds the watermark, and has nothing more to read."));
      assertThat(server.stage("Table").at("/view/entries").asLong()).isEqualTo(3);

      shop.order(1, 0, 3);
      eventually(() -> assertThat(server.stage("Revenue").get("droppedLate").asLong()).isOne());
      eventually(() -> assertThat(server.stage("Orders").get("elements").asLong()).isEqualTo(9));
      eventually(
          () ->
              assertThat(server.get("/metrics").body())
                  .contains("millrace_instance_ready{application=\"" + shop.id() + "\"} 1.0")
                  .containsPattern("millrace_task_watermark_seconds\\{.*stage=\"<script>\"} 120.0")
                  .containsPattern("millrace_task_dropped_late_total\\{.*} 1.0")
                  .containsPattern("millrace_view_entries\\{.*} 3.0")
                  .containsPattern(
                      "millrace_beam_counter\\{.*name=\"priced\",namespace=\"shop\".*} 9.0"));
      eventually(
          () ->
              assertThat(JMX.queryNames(new ObjectName(beans + ",type=view-metrics"), null))
                  .singleElement()
                  .extracting(StatusServerTest::entries)
                  .isEqualTo(3.0));
      JsonNode status = Local.JSON.readTree(server.get("/status.json").body());
      assertThat(status.get("metrics"))
          .anyMatch(
              metric ->
                  metric.path("name").asText().equals("priced")
                      && metric.get("value").asLong() == 9);
      assertThat(status.get("history")).isNotEmpty();
      assertThat(result.isReady()).isTrue();
      eventually(() -> assertMetersOfARunningShop(registry, shop));
    } finally {
      result.cancel();
    }
    assertWhatIsLeftAtTheEnd(result, registry);
    binder.close();
    assertThat(registry.getMeters()).isEmpty();
    assertThatThrownBy(() -> server.get("/health")).isInstanceOf(IOException.class);
    assertThat(JMX.queryNames(beans, null)).isEmpty();
  }

  @Test
  void aTakenPortIsRefusedBeforeAnyTopicIsMade() throws Exception {
    Shop shop = Shop.create();
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Admin admin = Topics.shared().admin()) {
      assertThatThrownBy(() -> shop.start(directory, "--statusPort=" + taken.getLocalPort()))
          .hasMessageContaining("cannot listen on")
          .hasMessageContaining("--statusPort");
      assertThat(admin.listTopics().names().get()).noneMatch(name -> name.startsWith(shop.id()));
    }
  }

  private static void assertWhatIsLeftAtTheEnd(MillraceResult result, MeterRegistry registry)
      throws Exception {
    assertThat(result.isReady()).isFalse();
    assertThat(result.isHealthy()).isTrue();
    assertThat(result.problems()).isEmpty();
    eventually(
        () ->
            assertThat(registry.getMeters())
                .extracting(meter -> meter.getId().getName())
                .allMatch(name -> name.matches("millrace\\.(instance|beam)\\..*")));
    assertThat(registry.get("millrace.instance.ready").gauge().value()).isZero();
    assertThat(registry.get("millrace.beam.counter").tag("name", "priced").gauge().value())
        .isEqualTo(9);
  }

  private static void assertMetersOfARunningShop(MeterRegistry registry, Shop shop) {
    assertThat(registry.getMeters())
        .allMatch(meter -> shop.id().equals(meter.getId().getTag("application")))
        .extracting(meter -> meter.getId().getName())
        .contains("kafka.stream.thread.commit.total", "kafka.producer.record.send.total");
    assertThat(registry.find("millrace.task.dropped.late").functionCounters())
        .anyMatch(counter -> counter.count() == 1);
    assertThat(registry.find("millrace.beam.counter").tag("name", "priced").gauges())
        .extracting(Gauge::value)
        .containsExactly(9.0);
  }

  private static List<String> reasons(Local server) throws Exception {
    JsonNode links = server.stage(Shop.MARKUP).get("heldBy");
    return links.findValuesAsText("reason");
  }

  private static Object entries(ObjectName bean) {
    try {
      return JMX.getAttribute(bean, "entries");
    } catch (JMException e) {
      throw new AssertionError(e);
    }
  }
}
