package dev.millrace.faults;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.internal.broker.Replicas;
import dev.millrace.testing.support.BrokerProcess;
import dev.millrace.testing.support.ClusterProcesses;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TransactionListing;

/** A cluster of three brokers, of which one at a time is away. */
final class ThreeBrokers extends Brokers {
  private final ClusterProcesses cluster;

  ThreeBrokers(Path directory, ClassArchive classes) {
    cluster = new ClusterProcesses(directory, classes::jvmOptions, MetadataDelay.BROKER_SETTING);
  }

  @Override
  public String bootstrapServers() {
    return cluster.bootstrapServers();
  }

  @Override
  void suffer(Strike strike) throws IOException {
    RandomGenerator random = strike.random();
    Predicate<Strike> alike = other -> other.fault() == strike.fault();
    switch (strike.fault()) {
      case ROLLING_RESTART -> {
        alsoServe(alike);
        begin();
        cluster.restartInTurn();
      }
      case FROZEN_BROKER -> {
        alsoServe(alike);
        // The controller gives up on a broker after 9 s, so some wake as leaders and some do not.
        CompletableFuture<?> thawed =
            cluster.broker(random.nextInt(1, 4)).freeze(random.nextInt(5, 16));
        begin();
        thawed.join();
      }
      case LAGGING_METADATA -> {
        try (Cluster client = new Cluster(Map.of("bootstrap.servers", bootstrapServers()))) {
          new LaggingBroker(client, random.nextInt(1, 4), random)
              .lagDuringStarts(alsoServe(alike).stream().map(Strike::site).toList(), this::begin);
        }
      }
      default -> {
        List<Integer> candidates = candidates(strike);
        int id = candidates.get(random.nextInt(candidates.size()));
        alsoServe(alike.and(other -> candidates(other).contains(id)));
        BrokerProcess victim = cluster.broker(id);
        if (strike.fault() == Fault.TRANSACTION_COORDINATOR) {
          victim.killDuringCommit();
        } else {
          victim.kill();
        }
        begin();
        victim.restart();
      }
    }
    Replicas.awaitInSync(bootstrapServers());
  }

  /** Returns the brokers whose death would be the fault that is asked for. */
  private static List<Integer> candidates(Strike strike) {
    Site site = strike.site();
    try (Admin admin = site.topics().admin()) {
      return switch (strike.fault()) {
        case LEADER -> leaders(admin, site);
        case TRANSACTION_COORDINATOR -> transactionCoordinators(admin, site);
        case GROUP_COORDINATOR -> List.of(groupCoordinator(admin, site));
        default ->
            throw new IllegalArgumentException(strike.fault() + " is no fault of a cluster.");
      };
    }
  }

  private static List<Integer> leaders(Admin admin, Site site) {
    List<String> topics =
        Cluster.await(admin.listTopics().names()).stream()
            .filter(
                name ->
                    name.startsWith(site.id())
                        || name.equals(site.input())
                        || name.equals(site.output()))
            .toList();
    return Cluster.await(admin.describeTopics(topics).allTopicNames()).values().stream()
        .flatMap(topic -> topic.partitions().stream())
        .map(partition -> partition.leader().id())
        .toList();
  }

  private static List<Integer> transactionCoordinators(Admin admin, Site site) {
    List<String> ids =
        Cluster.await(admin.listTransactions().all()).stream()
            .map(TransactionListing::transactionalId)
            .filter(id -> id.startsWith(site.id()))
            .toList();
    return Cluster.await(admin.describeTransactions(ids).all()).values().stream()
        .map(transaction -> transaction.coordinatorId())
        .toList();
  }

  private static int groupCoordinator(Admin admin, Site site) {
    return Cluster.await(
            admin.describeConsumerGroups(List.of(site.id())).describedGroups().get(site.id()))
        .coordinator()
        .id();
  }

  @Override
  void killAll() {
    cluster.close();
  }
}
