package dev.millrace.lifecycle;

import static dev.millrace.lifecycle.App.await;
import static org.assertj.core.api.Assertions.assertThat;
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
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.producer.ProducerRecord;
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

  @Test
  @Tag("long")
  void theOlderProtocolIsCoveredToo() {
    try (EmbeddedBroker broker = EmbeddedBroker.start();
        Cluster cluster = clusterAt(broker.bootstrapServers())) {
      FeatureUpdate off = new FeatureUpdate((short) 0, FeatureUpdate.UpgradeType.SAFE_DOWNGRADE);
      Cluster.await(cluster.admin().updateFeatures(Map.of("transaction.version", off)).all());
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
