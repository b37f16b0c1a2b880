package dev.millrace.lifecycle;

import static dev.millrace.lifecycle.App.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.AbandonedTransactions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.MarkerRepair;
import dev.millrace.internal.plan.Layout;
import dev.millrace.testing.EmbeddedBroker;
import dev.millrace.testing.support.Topics;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.kafka.clients.admin.FeatureUpdate;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.requests.TransactionResult;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * One partition gets the marker of a transaction that its coordinator calls open. {@link
 * RestartedCoordinatorTest} shows how a cluster comes to do that.
 */
class SplitTransactionTest {
  private static final Cluster SHARED = clusterAt(Topics.shared().bootstrapServers());

  @TempDir Path stateDir;

  @AfterAll
  static void disconnect() {
    SHARED.close();
  }

  @Test
  void aStartCompletesTheCommitOfAnInstanceThatHasCrashed() {
    App app = App.create(1);
    app.sendOnes(List.of("read", "unread"), 0);
    try (OpenCommit crashed = new OpenCommit(app, SHARED)) {
      crashed.markFirstPartition(TransactionResult.COMMIT);
    }

    MillraceResult result = App.run(app.runningSum(app.options(stateDir, "--stopAtEnd")));
    App.finish(result);

    assertThat(app.allOutput()).containsExactlyInAnyOrder("k=0", "k=1", "unread=1");
  }

  @Test
  void anOwnerCompletesItsCommitBeforeItRegistersAgain() {
    App app = App.create(1);
    try (OpenCommit open = new OpenCommit(app, SHARED)) {
      open.markFirstPartition(TransactionResult.COMMIT);
      MarkerRepair markers = new MarkerRepair(SHARED, app.id(), List.of(app.output()));

      assertThatThrownBy(() -> markers.repair(open.id, OptionalLong.empty()))
          .hasMessageContaining("being completed");

      await("the commit", () -> open.describe().state() == TransactionState.COMPLETE_COMMIT);
      assertThat(app.allOutput()).containsExactlyInAnyOrder("k=0", "k=1");
      assertThat(app.committedInput()).isEqualTo(1);
    }
  }

  @Test
  void anAbortMarkerIsNoReasonToCommit() {
    assertEndsAs(TransactionResult.ABORT, App.create(1), SHARED);
  }

  /** A replica that lags shows the same: a partition of the transaction, and no record yet. */
  @Test
  void theMarkerOfTheTransactionBeforeIsNoReasonToCommit() {
    App app = App.create(1);
    try (OpenCommit open = new OpenCommit(app, SHARED)) {
      open.producer.commitTransaction();
      open.producer.beginTransaction();
      Cluster.await(open.producer.send(new ProducerRecord<>(app.output(), 1, "k", "undecided")));
      open.addWithNoRecord(new TopicPartition(app.output(), 0));
      open.sendOffset(2);

      new AbandonedTransactions(SHARED, app.id()).abort();

      await("the end", () -> open.describe().topicPartitions().isEmpty());
      assertThat(app.allOutput()).containsExactlyInAnyOrder("k=0", "k=1");
    }
  }

  @Test
  @Tag("long")
  void anAbortUnderTheOlderProtocolIsNoSplitOnceTheClusterHasTheNewer() {
    try (EmbeddedBroker broker = EmbeddedBroker.start();
        Cluster cluster = clusterAt(broker.bootstrapServers())) {
      useProtocol(cluster, 0, FeatureUpdate.UpgradeType.SAFE_DOWNGRADE);
      Topics topics = new Topics(broker.bootstrapServers());
      App app = App.create(topics, 1);
      String control = Layout.controlTopic(app.id());
      Cluster.await(
          cluster.admin().createTopics(List.of(new NewTopic(control, 1, (short) 1))).all());
      try (OpenCommit open = new OpenCommit(app, cluster)) {
        open.producer.commitTransaction();
        open.producer.beginTransaction();
        Cluster.await(open.producer.send(new ProducerRecord<>(control, "k", "")));
        open.producer.abortTransaction();
        await("the abort", () -> open.describe().state() == TransactionState.COMPLETE_ABORT);
      }
      useProtocol(cluster, 2, FeatureUpdate.UpgradeType.UPGRADE);

      MarkerRepair markers = new MarkerRepair(cluster, app.id(), List.of(app.output(), control));
      assertThatCode(markers::requireNoneSplit).doesNotThrowAnyException();
    }
  }

  private static void useProtocol(Cluster cluster, int level, FeatureUpdate.UpgradeType how) {
    String name = "transaction.version";
    Cluster.await(
        cluster.admin().updateFeatures(Map.of(name, new FeatureUpdate((short) level, how))).all());
    await(
        "the protocol",
        () ->
            Cluster.await(cluster.admin().describeFeatures().featureMetadata())
                    .finalizedFeatures()
                    .containsKey(name)
                == (level > 0));
  }

  @Test
  @Tag("long")
  void theOlderProtocolIsCoveredToo() {
    try (EmbeddedBroker broker = EmbeddedBroker.start();
        Cluster cluster = clusterAt(broker.bootstrapServers())) {
      useProtocol(cluster, 0, FeatureUpdate.UpgradeType.SAFE_DOWNGRADE);
      for (TransactionResult result : TransactionResult.values()) {
        assertEndsAs(result, App.create(new Topics(broker.bootstrapServers()), 1), cluster);
      }
    }
  }

  private static void assertEndsAs(TransactionResult result, App app, Cluster cluster) {
    try (OpenCommit open = new OpenCommit(app, cluster)) {
      open.markFirstPartition(result);

      new AbandonedTransactions(cluster, app.id()).abort();

      boolean commits = result == TransactionResult.COMMIT;
      TransactionState end = commits ? TransactionState.COMPLETE_COMMIT : TransactionState.EMPTY;
      await("the end", () -> open.describe().state() == end);
      assertThat(app.allOutput()).hasSize(commits ? 2 : 0);
      assertThat(app.committedInput()).isEqualTo(commits ? 1 : 0);
    }
  }

  @Test
  void aSplitThatNobodyWasThereToPreventStopsTheNextStartUntilItIsAccepted() {
    App app = App.create(1);
    App.run(app.runningSum(app.options(stateDir))).cancel();
    String split = abortAsATimeoutDoes(app, true);
    abortAsATimeoutDoes(app, false);

    assertThatThrownBy(() -> app.runningSum(app.options(stateDir)).run())
        .hasMessageContainingAll(split, "in [" + app.output() + "-0], and aborted", "accept that");

    Cluster.await(SHARED.admin().forceTerminateTransaction(split).result());
    App.run(app.runningSum(app.options(stateDir))).cancel();
  }

  private static String abortAsATimeoutDoes(App app, boolean afterACommitMarker) {
    try (OpenCommit open = new OpenCommit(app, SHARED)) {
      Cluster.await(
          open.producer.send(new ProducerRecord<>(Layout.controlTopic(app.id()), "k", "")));
      if (afterACommitMarker) {
        open.markFirstPartition(TransactionResult.COMMIT);
      }
      open.producer.abortTransaction();
      await("the abort", () -> open.describe().state() == TransactionState.COMPLETE_ABORT);
      return open.id;
    }
  }

  private static Cluster clusterAt(String servers) {
    return new Cluster(Map.of("bootstrap.servers", servers));
  }
}
