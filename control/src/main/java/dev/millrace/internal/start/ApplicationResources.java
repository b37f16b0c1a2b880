package dev.millrace.internal.start;

import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.cluster.AbandonedTransactions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.ConnectionSettings;
import dev.millrace.internal.cluster.GroupMembers;
import dev.millrace.internal.cluster.InternalTopics;
import dev.millrace.internal.control.ControlReader;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.rewrite.KafkaBrokers;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/**
 * Lists and deletes what an application has made: its topics, its consumer group and its local
 * state.
 */
public final class ApplicationResources implements AutoCloseable {
  private final String id;
  private final Cluster cluster;
  private final ControlTopic control;
  private final LocalState local;
  private final GroupMembers members;
  private final Map<String, Object> streams;

  public ApplicationResources(StreamsSettings settings, ConnectionSettings clients) {
    this.id = settings.applicationId();
    this.streams = settings.mergedWith(clients);
    this.control = new ControlTopic(id, clients.consumer(), clients.producer());
    this.local = LocalState.of(id, streams);
    this.cluster = new Cluster(clients.admin());
    this.members = new GroupMembers(cluster, id, StreamsSettings.sessionTimeout(streams));
  }

  /**
   * Reports each thing, and then deletes them all if asked to. Only the manifest says what is the
   * application's: without one, a group of that name is someone else's.
   */
  public void clear(Consumer<String> report, boolean delete) {
    String controlTopic = control.partition().topic();
    boolean known = !cluster.describe(List.of(controlTopic)).isEmpty();
    ControlState state = known ? read() : new ControlState();
    boolean started = state.manifest().isPresent();
    Set<String> topics = new TreeSet<>(cluster.describe(state.topics()).keySet());
    Cluster.await(cluster.admin().listTopics().names()).stream()
        .filter(topic -> topic.startsWith(EmptyTopic.prefix(id)) && EmptyTopic.is(topic))
        .forEach(topics::add);
    topics.forEach(topic -> report.accept("topic " + topic));
    if (known) {
      report.accept("topic " + controlTopic);
    }
    if (started) {
      report.accept("consumer group " + id);
    }
    if (local.isOurs()) {
      report.accept("directory " + local.directory());
    }
    if (!delete) {
      return;
    }
    if (started) {
      members.awaitNone(() -> false, "Nothing can be reset");
      // What a crash has left open hides the records of others in the output.
      new AbandonedTransactions(cluster, id).abortIfAllowed();
    }
    if (local.isOurs()) {
      local.delete();
    }
    // In this order, a start after a reset that broke off is refused, and the reset can be
    // repeated.
    cluster.delete(topics);
    if (started) {
      Cluster.awaitUnless(
          GroupIdNotFoundException.class, cluster.admin().deleteConsumerGroups(List.of(id)).all());
    }
    if (known) {
      cluster.delete(List.of(controlTopic));
    }
  }

  /** Opens what a snapshot, restore or replay works on. Close it before this object. */
  public KafkaBrokers brokers() {
    return new KafkaBrokers(members, control, InternalTopics.of(streams));
  }

  private ControlState read() {
    try (ControlReader reader = control.open(IsolationLevel.READ_UNCOMMITTED)) {
      return reader.readTo(cluster.end(control.partition()), Cluster.TIMEOUT);
    }
  }

  @Override
  public void close() {
    cluster.close();
  }
}
