package dev.millrace.lifecycle;

import static dev.millrace.lifecycle.App.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.MillraceTopology;
import dev.millrace.Reset;
import dev.millrace.internal.cluster.ApplicationGroup;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.control.Heartbeat;
import dev.millrace.internal.control.HeartbeatChannel;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.streams.KafkaStreams;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is gone is noticed with no help from the broker's timeouts. */
class SilentInstanceTest {
  private static final List<String> KEYS = List.of("a", "b", "c", "d");

  @TempDir Path dir;

  @Test
  void membersWhoseHeartbeatsStopAreRemovedAndNothingIsRepeated() {
    App app = App.create(2);
    Map<String, Object> address = Map.of("bootstrap.servers", app.servers());
    MillraceResult first = App.run(app.runningSum(app.options(dir.resolve("first"))));
    MillraceResult second = App.run(app.runningSum(app.options(dir.resolve("second"))));
    try (Cluster cluster = new Cluster(address);
        HeartbeatChannel channel =
            new HeartbeatChannel(new ControlTopic(app.id(), address, address))) {
      app.sendOnes(KEYS, 0, 1);
      await("both instances", () -> memberIds(cluster, app).size() == 2);
      String victim = memberIds(cluster, app).iterator().next();
      await(
          "a heartbeat",
          () -> channel.poll(Duration.ZERO).stream().anyMatch(each -> each.isOf(victim)));

      // The member is alive, so no session timeout can remove it.
      Heartbeat last = new Heartbeat(0, Duration.ZERO, true, Set.of()).withMembers(Set.of(victim));
      await(
          "the removal",
          () -> {
            channel.send(last);
            return !memberIds(cluster, app).contains(victim);
          });

      app.sendOnes(KEYS, 0, 1);
      assertThat(app.awaitOutput(4 * KEYS.size()))
          .containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 4));
    } finally {
      first.cancel();
      second.cancel();
    }
  }

  @Test
  void aUsersOwnSessionIsKeptAndAnInstanceThatIsLeftAloneWithdrawsItsMembers() {
    App app = App.create(2);
    Map<String, Object> address = Map.of("bootstrap.servers", app.servers());
    MillraceResult peer = App.run(app.runningSum(app.options(dir.resolve("peer"))));
    try (MillraceTopology own =
            MillraceTopology.of(app.runningSum(app.options(dir.resolve("own"))));
        HeartbeatChannel channel =
            new HeartbeatChannel(new ControlTopic(app.id(), address, address))) {
      Properties settings = own.settings();
      settings.put("consumer.session.timeout.ms", 45_000);
      try (KafkaStreams streams = new KafkaStreams(own.topology(), settings, own.clients())) {
        streams.start();
        await(
            "a heartbeat that asks to keep its tasks",
            () -> channel.poll(Duration.ZERO).stream().anyMatch(each -> !each.removable()));

        peer.cancel();

        await(
            "a heartbeat with no members",
            () ->
                channel.poll(Duration.ZERO).stream()
                    .anyMatch(each -> !each.removable() && each.members().isEmpty()));
      }
    } finally {
      peer.cancel();
    }
  }

  @Test
  void aStaticMembersOpenTransactionIsEndedByItsNextStartAndNotByACheck() {
    App app = App.create(1);
    app.sendOnes(KEYS, 0);
    MillraceResult result = App.run(app.runningSum(app.options(dir, "--instanceId=one")));
    app.awaitOutput(KEYS.size());
    result.cancel();
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      String id =
          new ApplicationGroup(cluster, app.id())
              .transactionalIds(member -> false)
              .orElseThrow()
              .iterator()
              .next();
      try (Producer<String, String> former = OpenCommit.begin(app, id)) {
        Cluster.await(former.send(new ProducerRecord<>(app.output(), "k", "kept")));
        App.finish(app.runningSum(app.options(dir, "--instanceId=one", "--checkUpgrade")).run());
        former.commitTransaction();

        former.beginTransaction();
        Cluster.await(former.send(new ProducerRecord<>(app.output(), "k", "dropped")));
        MillraceTopology.of(app.runningSum(app.options(dir, "--instanceId=one"))).close();
        assertThatThrownBy(former::commitTransaction).isInstanceOf(KafkaException.class);
      }
    }
  }

  @Test
  void aResetLeavesNoTransactionOpenInTheOutput() {
    App app = App.create(1);
    App.run(app.runningSum(app.options(dir))).cancel();
    try (Producer<String, String> crashed = OpenCommit.begin(app, OpenCommit.newId(app))) {
      Cluster.await(crashed.send(new ProducerRecord<>(app.output(), "k", "dropped")));

      Reset.run(app.options(dir));

      assertThatThrownBy(crashed::commitTransaction).isInstanceOf(KafkaException.class);
    }
  }

  private static Set<String> memberIds(Cluster cluster, App app) {
    return cluster.members(app.id()).stream()
        .map(MemberDescription::consumerId)
        .collect(Collectors.toSet());
  }

  @Test
  void underTheUsersClientIdOnlyAThreadThatIsNoMemberLosesItsTransaction() {
    App app = App.create(1);
    app.sendOnes(KEYS, 0);
    MillraceResult result =
        App.run(app.runningSum(app.options(dir, "--kafkaSettings={\"client.id\":\"mine\"}")));
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      app.awaitOutput(KEYS.size());
      String member =
          Cluster.await(cluster.admin().listTransactions().all()).stream()
              .map(TransactionListing::transactionalId)
              .filter(id -> id.startsWith(app.id()))
              .findFirst()
              .orElseThrow();
      assertThat(new ApplicationGroup(cluster, app.id()).transactionalIds(id -> false))
          .contains(Set.of(member));

      // The process had a second thread before its restart.
      try (Producer<String, String> gone = OpenCommit.begin(app, member.replaceFirst("1$", "2"))) {
        Cluster.await(gone.send(new ProducerRecord<>(app.output(), 0, "k", "dropped")));
        Cluster.await(gone.send(new ProducerRecord<>(app.output(), 1, "k", "dropped")));
        app.sendOnes(KEYS, 0);

        assertThat(app.awaitOutput(2 * KEYS.size()))
            .containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 2));
        assertThatThrownBy(gone::commitTransaction).isInstanceOf(KafkaException.class);
      }
    } finally {
      result.cancel();
    }
  }

  @Test
  void aStartDoesNotWaitForTheTimeoutOfATransactionInTheViews() {
    App app = App.create(1);
    App.run(app.runningSumWithView(app.options(dir.resolve("lost")))).cancel();
    String views =
        app.ownTopics().stream()
            .filter(topic -> topic.endsWith("-views"))
            .findFirst()
            .orElseThrow();

    try (Producer<String, String> crashed = OpenCommit.begin(app, OpenCommit.newId(app))) {
      Cluster.await(crashed.send(new ProducerRecord<>(views, "k", "dropped")));
      app.sendOnes(KEYS, 0);
      MillraceResult result = App.run(app.runningSumWithView(app.options(dir.resolve("new"))));
      try {
        assertThat(app.awaitOutput(KEYS.size()))
            .containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 1));
      } finally {
        result.cancel();
      }
    }
  }

  @Test
  @Tag("long")
  void theDefaultTransactionTimeoutYieldsToTheBrokersLimit() {
    try (EmbeddedBroker broker =
        EmbeddedBroker.start(Map.of("transaction.max.timeout.ms", "30000"))) {
      App app = App.create(new Topics(broker.bootstrapServers()), 1);
      app.sendOnes(KEYS, 0);

      App.finish(app.runningSum(app.options(dir, "--stopAtEnd")).run());

      assertThat(app.allOutput()).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 1));
    }
  }
}
