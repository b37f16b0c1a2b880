package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.kafka.CapturedLog;
import dev.millrace.testing.support.BrokerProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreatePartitionsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An instance starts while the cluster is down, lags, or has a broker that never answers. */
class TroubledStartTest {
  private static final List<String> KEYS = List.of("a", "b");

  @TempDir Path dir;
  private final App app = App.create(1);
  private final BrokerProxy proxy = new BrokerProxy(app.servers());
  private final App proxied = app.at(proxy.bootstrapServers());

  @AfterEach
  void closeTheProxy() {
    proxy.close();
  }

  @Test
  @Tag("long")
  void anApplicationThatHasRunWaitsForItsClusterAndAFirstStartDoesNot() throws Exception {
    App.run(proxied.runningSum(proxied.options(dir))).cancel();
    MillraceOptions again = proxied.options(dir);
    again.setStateDir(null);
    again.setKafkaSettings(Map.of("state.dir", dir.toString()));
    Pipeline later = proxied.runningSum(again);
    proxy.setDown(true);

    CompletableFuture<MillraceResult> start;
    try (CapturedLog log = new CapturedLog()) {
      start = CompletableFuture.supplyAsync(() -> App.run(later), job -> new Thread(job).start());
      assertThatThrownBy(proxied.runningSum(proxied.options(dir.resolve("empty")))::run)
          .hasMessageContaining("could not reach Kafka at " + proxied.servers());
      App.await("the wait", () -> start.isDone() || log.text().contains("Waiting for the cluster"));
    }
    assertThat(start).isNotDone();
    proxy.setDown(false);

    assertWorks(start.get(App.PATIENCE.toSeconds(), TimeUnit.SECONDS));
  }

  @Test
  @Tag("long")
  void aBrokerThatNeverAnswersIsPassedOver() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1000, InetAddress.getByName(BrokerProxy.HOST))) {
      int port = silent.getLocalPort();
      Set<String> seen = ConcurrentHashMap.newKeySet();
      proxy.edit(
          (request, answer) -> {
            BrokerProxy.addBroker(answer, 0, port);
            // A broker names any live one as the controller, and passes its requests on.
            if (answer instanceof MetadataResponseData metadata && seen.add(request.clientId())) {
              metadata.setControllerId(0);
            }
            return true;
          });
      App mixed = app.at(BrokerProxy.HOST + ":" + port + "," + proxied.servers());
      // Kafka Streams' own clients pass it over too, but on their defaults only after 30 s each.
      String impatient = "--kafkaSettings={\"request.timeout.ms\":\"2000\"}";

      assertWorks(App.run(mixed.runningSum(mixed.options(dir, impatient))));
    }
  }

  @Test
  void metadataThatLagsTheCreationOfTopicsFailsNoStart() {
    Set<String> told = ConcurrentHashMap.newKeySet();
    AtomicBoolean assigned = new AtomicBoolean();
    proxy.edit(
        (request, answer) -> {
          if (request.apiKey() == ApiKeys.SYNC_GROUP) {
            assigned.set(true);
          }
          hideTopics(
              request,
              answer,
              (client, topic) ->
                  client.matches(".*-StreamThread-\\d+-consumer")
                      ? !assigned.get()
                      : told.add(client + " " + request.apiKey() + " " + topic));
          return true;
        });

    assertWorks(App.run(proxied.runningSumWithView(proxied.options(dir, "--shufflePartitions=1"))));
    App.run(proxied.runningSumWithView(proxied.options(dir))).cancel();
  }

  @Test
  void metadataThatLagsTheGrowthOfAnInputFailsNoStart() {
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      cluster.ensure(List.of(new NewTopic(app.input(), 2, (short) 1)));
    }
    App.run(app.runningSum(app.options(dir, "--shufflePartitions=1"))).cancel();
    AtomicBoolean lagging = new AtomicBoolean(true);
    proxy.edit(
        (request, answer) -> {
          if (answer instanceof DescribeTopicPartitionsResponseData described
              && described.topics().find(app.input()) != null
              && lagging.getAndSet(false)) {
            described.topics().find(app.input()).partitions().remove(1);
          }
          return true;
        });

    assertWorks(App.run(proxied.runningSum(proxied.options(dir))));
  }

  @Test
  void aBrokerThatHasNotHeardOfATopicDoesNotHideItsSettings() {
    AtomicBoolean lagging = new AtomicBoolean(true);
    short unknown = Errors.UNKNOWN_TOPIC_OR_PARTITION.code();
    proxy.edit(
        (request, answer) -> {
          if (answer instanceof DescribeConfigsResponseData found && lagging.getAndSet(false)) {
            found.results().forEach(result -> result.setErrorCode(unknown));
          }
          return true;
        });

    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", proxied.servers()))) {
      assertThat(cluster.topicSettings(List.of(app.input(), "absent"), Cluster.TIMEOUT))
          .containsOnlyKeys(app.input());
    }
  }

  @Test
  void withNoRightToAskTheControllerTheBrokersAreAskedAgain() {
    AtomicBoolean lagging = new AtomicBoolean(true);
    short denied = Errors.TOPIC_AUTHORIZATION_FAILED.code();
    proxy.edit(
        (request, answer) -> {
          if (answer instanceof CreatePartitionsResponseData trial) {
            trial.results().forEach(result -> result.setErrorCode(denied));
          }
          hideTopics(request, answer, (client, topic) -> lagging.getAndSet(false));
          return true;
        });

    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", proxied.servers()))) {
      assertThat(cluster.describe(List.of(app.input(), app.id() + "-absent")))
          .containsOnlyKeys(app.input());
    }
    assertThat(lagging).isFalse();
  }

  private interface Lag {
    boolean hides(String client, String topic);
  }

  private static void hideTopics(RequestHeader request, ApiMessage answer, Lag lag) {
    short unknown = Errors.UNKNOWN_TOPIC_OR_PARTITION.code();
    if (answer instanceof MetadataResponseData metadata) {
      metadata.topics().stream()
          .filter(topic -> topic.errorCode() == 0 && lag.hides(request.clientId(), topic.name()))
          .forEach(
              topic -> topic.setErrorCode(unknown).setTopicId(Uuid.ZERO_UUID).partitions().clear());
    } else if (answer instanceof DescribeTopicPartitionsResponseData described) {
      described.topics().stream()
          .filter(topic -> topic.errorCode() == 0 && lag.hides(request.clientId(), topic.name()))
          .forEach(topic -> topic.setErrorCode(unknown).partitions().clear());
    }
  }

  private void assertWorks(MillraceResult instance) {
    try {
      app.sendOnes(KEYS, 0);
      App.await(
          "the output",
          () -> instance.getState() != State.RUNNING || app.allOutput().size() >= KEYS.size());
      assertThat(instance.getState()).isEqualTo(State.RUNNING);
      assertThat(app.allOutput()).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 1));
    } finally {
      instance.cancel();
    }
  }
}
