package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.Reset;
import dev.millrace.testing.support.BrokerProxy;
import dev.millrace.testing.support.OldBroker;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OldBrokersTest {
  private static final List<String> KEYS = List.of("a", "b", "c", "d");

  @TempDir Path dir;

  @Tag("long")
  @ParameterizedTest
  @ValueSource(strings = {"3.0.2", "3.6.2", "3.9.2"})
  void aStatefulJobWithAViewIsExactThroughAnAbortedTransactionAndARestart(String version)
      throws IOException {
    try (OldBroker broker = new OldBroker(version, dir.resolve("broker"));
        BrokerProxy proxy = new BrokerProxy(broker.bootstrapServers())) {
      App app = App.create(new Topics(broker.bootstrapServers()), 2);
      app.sendOnes(KEYS, 0, 1);
      MillraceResult first = App.run(pipeline(app.at(proxy.bootstrapServers()), "one"));
      try {
        app.awaitOutput(2 * KEYS.size());
        failOneWrite(proxy, app.output());
        app.sendOnes(KEYS, 0, 1);
        app.awaitOutput(4 * KEYS.size());
        awaitUncommittedOutput(app, 4 * KEYS.size() + 1);
      } finally {
        first.cancel();
      }

      // The state directory is new, so the totals and the view come from the broker.
      MillraceResult second = App.run(pipeline(app, "two"));
      try {
        app.sendOnes(KEYS, 0, 1);
        app.awaitOutput(6 * KEYS.size());
        second.drain();
        assertThat(App.finish(second)).isEqualTo(State.DRAINED);
      } finally {
        second.cancel();
      }

      assertThat(app.allOutput()).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 6));
      Reset.run(app.options(dir.resolve("two")));
      assertThat(app.ownTopics()).isEmpty();
    }
  }

  @Test
  @Tag("long")
  void kafkaTwoIsRefusedBeforeAnythingIsCreated() throws IOException {
    try (OldBroker broker = new OldBroker("2.8.2", dir.resolve("broker"))) {
      assertRefused(App.create(new Topics(broker.bootstrapServers()), 1));
    }
  }

  @Test
  void aBrokerThatCannotDescribeTransactionsIsRefusedBeforeAnythingIsCreated() {
    App app = App.create(1);
    try (BrokerProxy proxy = new BrokerProxy(app.servers())) {
      proxy.edit(
          (request, answer) -> {
            if (answer instanceof ApiVersionsResponseData versions) {
              versions.apiKeys().removeIf(api -> api.apiKey() == ApiKeys.DESCRIBE_TRANSACTIONS.id);
            }
            return true;
          });

      assertRefused(app.at(proxy.bootstrapServers()));
    }
  }

  private void assertRefused(App app) {
    assertThatThrownBy(() -> App.run(pipeline(app, "state")).cancel())
        .hasMessageContainingAll(app.servers(), "Kafka 3.0 or later", "DescribeTransactions");
    assertThat(app.ownTopics()).isEmpty();
    assertThat(dir.resolve("state")).doesNotExist();
  }

  private Pipeline pipeline(App app, String stateDir) {
    return app.runningSumWithView(app.options(dir.resolve(stateDir), "--shufflePartitions=2"));
  }

  /** The broker stores the records, but the producer hears of an error and so cannot commit. */
  private static void failOneWrite(BrokerProxy proxy, String topic) {
    AtomicBoolean failed = new AtomicBoolean();
    proxy.edit(
        (request, answer) -> {
          if (answer instanceof ProduceResponseData produced) {
            produced.responses().stream()
                .filter(written -> written.name().equals(topic) && !failed.getAndSet(true))
                .flatMap(written -> written.partitionResponses().stream())
                .forEach(partition -> partition.setErrorCode(Errors.UNKNOWN_SERVER_ERROR.code()));
          }
          return true;
        });
  }

  private static void awaitUncommittedOutput(App app, int count) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", app.servers(), "auto.offset.reset", "earliest");
    try (Consumer<String, String> consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(
          List.of(new TopicPartition(app.output(), 0), new TopicPartition(app.output(), 1)));
      AtomicInteger seen = new AtomicInteger();
      App.await(
          "the output",
          () -> seen.addAndGet(consumer.poll(Duration.ofMillis(50)).count()) >= count);
    }
  }
}
