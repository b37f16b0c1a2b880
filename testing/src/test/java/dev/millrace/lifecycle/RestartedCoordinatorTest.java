package dev.millrace.lifecycle;

import static dev.millrace.lifecycle.App.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.cluster.AbandonedTransactions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.internal.broker.ClusterLayout;
import dev.millrace.testing.internal.broker.Replicas;
import dev.millrace.testing.support.BrokerProcess;
import dev.millrace.testing.support.ClusterProcesses;
import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * A coordinator is killed with a commit that only its own log has, and starts again while it still
 * counts as the leader. The test fails on a version of Kafka that no longer sends markers for that.
 */
@Tag("long")
class RestartedCoordinatorTest {
  /** A follower's fetch that is waiting at the leader would still take the commit along. */
  private static final long LONGEST_FETCH_MILLIS = 2_000;

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path directory;

  @Test
  void aCommitThatTheNextCoordinatorDoesNotKnowIsCompleted() throws IOException {
    // Even on a slow machine, the broker is back before its session has ended.
    try (ClusterProcesses brokers =
            new ClusterProcesses(directory, List::of, "broker.session.timeout.ms=45000");
        Cluster cluster = new Cluster(Map.of("bootstrap.servers", brokers.bootstrapServers()))) {
      App app = App.create(new Topics(brokers.bootstrapServers()), 1);
      try (OpenCommit open = new OpenCommit(app, cluster)) {
        int coordinator = open.describe().coordinatorId();
        List<Integer> others =
            ClusterLayout.NODE_IDS.stream().filter(id -> id != coordinator).toList();
        TopicPartition reached = new TopicPartition(app.output(), 0);
        place(cluster, reached, others.get(0));
        place(cluster, new TopicPartition(app.output(), 1), coordinator);

        killInCommit(
            open, brokers.broker(coordinator), others.stream().map(brokers::broker).toList());
        brokers.broker(coordinator).restart();
        Replicas.awaitInSync(brokers.bootstrapServers());

        assertThat(open.describe().state()).isEqualTo(TransactionState.ONGOING);
        assertThat(isOpenIn(cluster, reached)).isFalse();
        assertThat(isOpenIn(cluster, new TopicPartition(app.output(), 1))).isTrue();
        await(
            "the end",
            () -> {
              new AbandonedTransactions(cluster, app.id()).abort();
              return !isOpenIn(cluster, new TopicPartition(app.output(), 1));
            });
        assertThat(app.allOutput()).containsExactlyInAnyOrder("k=0", "k=1");
        await("the offsets", () -> app.committedInput() == 1);
      }
    }
  }

  private static void killInCommit(
      OpenCommit open, BrokerProcess coordinator, List<BrokerProcess> followers)
      throws IOException {
    for (BrokerProcess follower : followers) {
      follower.freeze((int) App.PATIENCE.toSeconds());
    }
    Cluster.pause(LONGEST_FETCH_MILLIS);
    assertThat(
            coordinator.killDuringCommit(
                () -> CompletableFuture.runAsync(open.producer::commitTransaction).isDone()))
        .isTrue();
    open.close();
    followers.forEach(BrokerProcess::thaw);
  }

  private static void place(Cluster cluster, TopicPartition partition, int broker) {
    NewPartitionReassignment target = new NewPartitionReassignment(List.of(broker));
    Cluster.await(
        cluster.admin().alterPartitionReassignments(Map.of(partition, Optional.of(target))).all());
    await(
        partition + " to move",
        () ->
            cluster.describe(List.of(partition.topic())).values().stream()
                .map(topic -> topic.partitions().get(partition.partition()))
                .allMatch(info -> info.replicas().size() == 1 && info.leader().id() == broker));
  }

  private static boolean isOpenIn(Cluster cluster, TopicPartition partition) {
    return Cluster.await(
            cluster.admin().describeProducers(List.of(partition)).partitionResult(partition))
        .activeProducers()
        .stream()
        .anyMatch(producer -> producer.currentTransactionStartOffset().isPresent());
  }
}
