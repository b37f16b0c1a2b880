package dev.millrace.internal.instance;

import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.start.PlannedApplication;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;

/**
 * How the cluster and the application's topics stood at one moment.
 *
 * @param reachable whether a broker answered
 * @param outage what was wrong with the cluster, if anything
 * @param outgrown an input had gained partitions, or a topic was gone or had been made again
 */
record Survey(boolean reachable, Optional<String> outage, boolean outgrown) {
  static final Duration PATIENCE = Duration.ofSeconds(3);

  static Survey take(PlannedApplication application, Deployment deployment) {
    Manifest manifest = deployment.manifest();
    Map<String, Integer> inputs = manifest.inputPartitions();
    Set<String> topics = new HashSet<>(manifest.topics());
    topics.addAll(inputs.keySet());
    topics.add(application.control().partition().topic());
    Collection<TopicDescription> found;
    try {
      found = application.cluster().describe(topics, PATIENCE).values();
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      String why =
          "no broker at %s answers (%s)"
              .formatted(application.cluster().address(), Failures.explain(e));
      return new Survey(false, Optional.of(why), false);
    }
    boolean grown =
        found.stream()
            .anyMatch(
                topic ->
                    topic.partitions().size()
                        > inputs.getOrDefault(topic.name(), Integer.MAX_VALUE));
    boolean remade = found.stream().anyMatch(topic -> isRemade(topic, deployment.topicIds()));
    return new Survey(
        true,
        found.stream().flatMap(Survey::offline).findFirst(),
        grown || remade || found.size() < topics.size());
  }

  private static boolean isRemade(TopicDescription topic, Map<String, String> ids) {
    String id = ids.get(topic.name());
    return id != null && !id.equals(topic.topicId().toString());
  }

  private static Stream<String> offline(TopicDescription topic) {
    return topic.partitions().stream()
        .filter(p -> p.leader() == null || p.isr().size() < p.replicas().size())
        .map(p -> "a replica of " + topic.name() + "-" + p.partition() + " is offline");
  }
}
