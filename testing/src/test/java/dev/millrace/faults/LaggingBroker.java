package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.testing.support.Topics;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.random.RandomGenerator;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.requests.MetadataRequest;

/** One broker hears of each new topic up to four seconds after the others. */
record LaggingBroker(Cluster cluster, int id, RandomGenerator random) {
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  /** Keeps the lag up until each application has made its topics, and has tasks. */
  void lagDuringStarts(List<Site> sites, Runnable begun) {
    Instant giveUp = Instant.now().plus(PATIENCE);
    boolean lagged = false;
    while (Instant.now().isBefore(giveUp)
        && sites.stream().anyMatch(site -> site.busyMembers().isEmpty())) {
      Instant until = Instant.now().plusMillis(random.nextInt(1_000, 4_000));
      MetadataDelay.delay(cluster.admin(), id, until);
      lagged = lagged || missesANewTopic();
      if (lagged) {
        begun.run();
      }
      Cluster.pause(Math.max(0, Duration.between(Instant.now(), until).toMillis()));
    }
    assertThat(lagged).as("whether broker %d has missed a new topic", id).isTrue();
  }

  private boolean missesANewTopic() {
    Node broker =
        cluster.brokers().stream().filter(node -> node.id() == id).findAny().orElseThrow();
    List<String> probe = List.of(Topics.uniqueName("probe"));
    Cluster.await(
        cluster.admin().createTopics(List.of(new NewTopic(probe.get(0), 1, (short) 1))).all());
    try {
      // A broker that keeps up is behind for a moment too.
      Cluster.pause(500);
      cluster.requests().send(broker, new MetadataRequest.Builder(probe, false));
      return false;
    } catch (UnknownTopicOrPartitionException e) {
      return true;
    } finally {
      Cluster.await(cluster.admin().deleteTopics(probe).all());
    }
  }
}
