package dev.millrace.internal.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourcePattern;

/** Writes the arguments of Kafka's own tools for a POSIX shell, without those that connect. */
public final class ShellCommands {
  private ShellCommands() {}

  /** Returns the arguments of {@code kafka-topics} that create a topic. */
  public static String create(NewTopic topic) {
    List<String> words = new ArrayList<>(List.of("--create", "--if-not-exists"));
    words.addAll(List.of("--topic", topic.name(), "--partitions", "" + topic.numPartitions()));
    if (topic.replicationFactor() > 0) {
      words.addAll(List.of("--replication-factor", "" + topic.replicationFactor()));
    }
    new TreeMap<>(topic.configs())
        .forEach((name, value) -> words.addAll(List.of("--config", name + "=" + value)));
    return quoted(words);
  }

  static String grow(String topic, int partitions) {
    return quoted(List.of("--alter", "--topic", topic, "--partitions", "" + partitions));
  }

  /** Returns the arguments of {@code kafka-acls} that name operations on a resource. */
  public static String allow(ResourcePattern resource, List<AclOperation> operations) {
    List<String> words = new ArrayList<>();
    operations.forEach(each -> words.addAll(List.of("--operation", each.name().replace("_", ""))));
    words.addAll(
        switch (resource.resourceType()) {
          case CLUSTER -> List.of("--cluster");
          case TRANSACTIONAL_ID -> List.of("--transactional-id", resource.name());
          default ->
              List.of(
                  "--" + resource.resourceType().name().toLowerCase(Locale.ROOT), resource.name());
        });
    words.add("--resource-pattern-type");
    words.add(resource.patternType().name().toLowerCase(Locale.ROOT));
    return quoted(words);
  }

  private static String quoted(List<String> words) {
    return words.stream()
        .map(word -> word.matches("[\\w.=,-]+") ? word : "'" + word.replace("'", "'\\''") + "'")
        .collect(Collectors.joining(" "));
  }
}
