package dev.millrace.internal.describe;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.cluster.InternalTopic;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.resource.ResourcePattern;

/**
 * Writes a setup for programs, which rely on its field names. Its words are those of Kafka's API.
 */
final class SetupJson {
  private static final int VERSION = 1;

  private SetupJson() {}

  static String of(Setup setup) {
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    root.put("version", VERSION).put("applicationId", setup.applicationId);
    ArrayNode topics = root.putArray("topics");
    setup.topics.forEach(topic -> describe(topic, topics.addObject()));
    ArrayNode acls = root.putArray("acls");
    for (Right right : setup.rights) {
      for (ResourcePattern resource : right.resources()) {
        for (AclOperation operation : right.operations()) {
          acls.addObject()
              .put("resourceType", resource.resourceType().name())
              .put("patternType", resource.patternType().name())
              .put("name", resource.name())
              .put("operation", operation.name())
              .put("required", right.without() == null)
              .put("without", right.without());
        }
      }
    }
    setup.notes.forEach(root.putArray("notes")::add);
    return root.toPrettyString() + "\n";
  }

  private static void describe(InternalTopic topic, ObjectNode json) {
    json.put("name", topic.name())
        .put("partitions", topic.partitions())
        .put("replicationFactor", topic.replication().orElse(null));
    new TreeMap<>(topic.request().configs()).forEach(json.putObject("configs")::put);
    new TreeSet<>(topic.needed().keySet()).forEach(json.putArray("requiredConfigs")::add);
  }
}
