package dev.millrace.views;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.LiveTable;
import dev.millrace.lifecycle.App;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.support.Topics;
import dev.millrace.views.Instances.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Live tables on the broker, with three partitions in the table's topic. */
class LiveTableTest {
  private static final int KEYS = 30_000;

  @TempDir Path dir;
  private final Instances instances = new Instances();
  private final App app = instances.app;

  @AfterEach
  void stop() {
    instances.close();
  }

  @Test
  void elementsWaitAtEveryStartUntilTheTableHasCaughtUp() {
    String topic = instances.compactedTopic();
    List<String> stateDirs = List.of("kept", "kept", "wiped");
    for (int round = 0; round < stateDirs.size(); round++) {
      String value = "v" + round;
      String deleted = "k" + round;
      instances.produce(KEYS, i -> new ProducerRecord<>(topic, "k" + (KEYS - 1 - i), value));
      instances.produce(1, i -> new ProducerRecord<>(topic, deleted, null));
      instances.send(0, deleted, "k7", "k8", "k9");

      Running<?> running = start(stateDirs.get(round), topic);

      assertThat(instances.answers(4))
          .containsExactlyInAnyOrder(
              deleted + "=null", "k7=" + value, "k8=" + value, "k9=" + value);
      running.result().cancel();
    }
  }

  @Test
  void anEmptyTopicIsReadyAndTwoInstancesFollowWhatIsCommittedToIt() {
    String topic = instances.compactedTopic();
    List<Running<Map<String, String>>> both = List.of(start("one", topic), start("two", topic));
    instances.await(
        "both to have tasks",
        () -> app.busyMembers() == 2 && both.stream().allMatch(Running::isReady));
    assertThat(instances.ask("a", "a", "a", "a")).containsOnly("a=null");

    try (Producer<String, String> producer =
        new KafkaProducer<>(
            Map.of("bootstrap.servers", app.servers(), "transactional.id", topic),
            new StringSerializer(),
            new StringSerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(topic, "aborted", "no"));
      producer.flush();
      producer.abortTransaction();
      for (String value : Arrays.asList("one", null, "two")) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(topic, "a", value));
        producer.commitTransaction();
        instances.await(
            "a=" + value,
            () ->
                both.stream()
                    .allMatch(each -> each.query(map -> Objects.equals(map.get("a"), value))));
        assertThat(instances.ask("a", "a", "a", "a")).containsOnly("a=" + value);
      }
    }
    assertThat(instances.ask("aborted")).containsExactly("aborted=null");

    both.get(0).result().cancel();
    assertThat(both.get(0).isReady()).isFalse();
    assertThatThrownBy(() -> both.get(0).query(Map::size)).hasMessageContaining("has ended");
    assertThat(instances.ask("a", "a", "a", "a")).containsOnly("a=two");
  }

  @Test
  void aMissingTopicIsRefused() {
    assertThatThrownBy(() -> start("one", "no-such-table"))
        .hasMessageContainingAll("Names/Read", "no-such-table", "does not exist");
  }

  @Test
  void aTopicThatIsNotCompactedWorksWithAWarningAndAnUpgradeNeverEmptiesTheTable() {
    String topic = app.topics().create("plain", 3);
    instances.produce(1, i -> new ProducerRecord<>(topic, "a", "one"));
    try (Stderr log = new Stderr()) {
      Running<?> first = start("one", topic);
      assertThat(instances.ask("a")).containsExactly("a=one");
      first.result().cancel();
      assertThat(log.text()).contains(topic + " has cleanup.policy=delete");
    }

    Function<Pipeline, PCollectionView<Map<String, String>>> renamed =
        pipeline -> {
          PCollectionView<Map<String, String>> table =
              pipeline.apply("People", LiveTable.of(Lookups.topic(app, topic)));
          app.write(Lookups.answer(app.read(pipeline), table, Map::get));
          return table;
        };
    assertThatThrownBy(() -> instances.start(dir.resolve("one"), renamed))
        .hasMessageContainingAll("People/Table", "would start empty");
    assertThatThrownBy(
            () ->
                instances.start(
                    dir.resolve("one"), renamed, "--transformNameMapping={\"Names\":\"\"}"))
        .hasMessageContainingAll("People/Read", "cannot go back to its start");

    instances.start(dir.resolve("one"), renamed, "--transformNameMapping={\"Names\":\"People\"}");
    assertThat(instances.ask("a")).containsExactly("a=one");
  }

  @Test
  void theTableIsReadWithTheApplicationsCredentials() throws IOException {
    String login = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
    try (EmbeddedBroker broker =
        EmbeddedBroker.start(
            Map.of(
                "listeners", "SASL_PLAINTEXT://127.0.0.1:0",
                "sasl.enabled.mechanisms", "PLAIN",
                "listener.name.sasl_plaintext.plain.sasl.jaas.config",
                    login + "user_test=\"test\";"))) {
      App plain = App.create(new Topics(broker.bootstrapServers()), 2);
      App secured =
          new App(
              broker.bootstrapServers("SASL_PLAINTEXT"), plain.id(), plain.input(), plain.output());
      String topic = plain.topics().create("names", 2);
      plain
          .topics()
          .produce(
              List.of(
                  new ProducerRecord<>(topic, "a", "one"),
                  new ProducerRecord<>(plain.input(), "a", "")));
      Path file =
          Files.write(
              dir.resolve("client.properties"),
              List.of(
                  "security.protocol=SASL_PLAINTEXT",
                  "sasl.mechanism=PLAIN",
                  "sasl.jaas.config=" + login + "username=\"test\" password=\"test\";"));
      Pipeline pipeline =
          Pipeline.create(secured.options(dir, "--stopAtEnd", "--kafkaPropertiesFile=" + file));
      Lookups.fromTable(pipeline, secured, topic);

      assertThat(App.finish(pipeline.run())).isEqualTo(PipelineResult.State.DONE);
      assertThat(plain.allOutput()).containsExactly("a=one");
    }
  }

  private Running<Map<String, String>> start(String stateDir, String topic) {
    return instances.start(
        dir.resolve(stateDir),
        pipeline -> Lookups.fromTable(pipeline, app, topic),
        Instances.NO_WARM_UP);
  }
}
