package dev.millrace.internal.upgrade;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.viewstore.ViewRecord;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Clears away what the stages of earlier versions have left in Kafka. Their names are never used
 * again, so any instance may do this at any time. The topics go last: while they exist, the next
 * start knows that there is work left.
 */
public record RetiredTopics(String applicationId, Cluster cluster, ControlTopic control) {
  private static final Logger LOG = LoggerFactory.getLogger(RetiredTopics.class);
  private static final Duration POLL = Duration.ofMillis(50);

  public void clear(ControlState state, Manifest manifest, Plan plan) {
    Layout layout = manifest.layout(applicationId);
    Set<String> former = state.topics();
    boolean hadViews = former.remove(layout.viewTopic());
    manifest.topics().forEach(former::remove);
    // The start stage's topics stay. Their names do come back, and local stores would take new
    // topics for the old ones.
    Stage start = new Stage(Stage.START, Stage.START, List.of(), List.of());
    former.removeAll(List.of(layout.inputs(start).get(0), layout.changelog(start)));
    Set<String> left = visible(former);
    if (left.isEmpty()) {
      return;
    }
    if (hadViews && !cluster.describe(List.of(layout.viewTopic())).isEmpty()) {
      deleteViews(new TopicPartition(layout.viewTopic(), 0), plan);
    }
    Set<String> stages = plan.stages().stream().map(Stage::id).collect(Collectors.toSet());
    control.forget(
        state.progress().stream().filter(task -> !stages.contains(task.stage())).toList());
    LOG.info("Deleting {}, which earlier versions have left.", left);
    try {
      cluster.delete(left);
    } catch (TopicAuthorizationException e) {
      LOG.warn(
          "The application may not delete {}. It no longer uses them, so have that done.", left);
    }
  }

  /** Those who delete a topic for the application may also take away its right to look for it. */
  private Set<String> visible(Set<String> topics) {
    try {
      return topics.isEmpty() ? topics : cluster.describe(topics).keySet();
    } catch (TopicAuthorizationException e) {
      Set<String> listed = new LinkedHashSet<>(topics);
      listed.retainAll(Cluster.await(cluster.admin().listTopics().names()));
      return listed;
    }
  }

  private void deleteViews(TopicPartition topic, Plan plan) {
    Set<Long> kept = plan.views().stream().map(ViewSpec::number).collect(Collectors.toSet());
    Set<ByteKey> keys = new LinkedHashSet<>();
    long end = cluster.end(topic);
    Consumer<byte[], byte[]> consumer =
        control.consumer(IsolationLevel.READ_UNCOMMITTED, new ByteArrayDeserializer());
    try {
      consumer.assign(List.of(topic));
      consumer.seekToBeginning(List.of(topic));
      long deadline = System.nanoTime() + Cluster.TIMEOUT.toNanos();
      while (consumer.position(topic, Cluster.TIMEOUT) < end) {
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
          deadline = System.nanoTime() + Cluster.TIMEOUT.toNanos();
          if (!kept.contains(ViewRecord.viewOf(record.key()))) {
            keys.add(new ByteKey(record.key()));
          }
        }
        if (System.nanoTime() - deadline > 0) {
          throw new org.apache.kafka.common.errors.TimeoutException(
              "Could not read " + topic + " up to offset " + end);
        }
      }
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
    control.send(
        keys.stream()
            .map(key -> new ProducerRecord<byte[], byte[]>(topic.topic(), 0, key.bytes(), null))
            .toList());
  }
}
