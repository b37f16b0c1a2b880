package dev.millrace.internal.cluster;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * Describes one of the application's own topics as it should be.
 *
 * @param replication the replication factor, or empty for the broker's default
 * @param needed the settings that the guarantees rest on, at their least values
 * @param overrides the user's settings
 * @param preferred the settings that only tune, which a cluster may refuse. Of two values for one
 *     setting, the better comes first.
 */
public record InternalTopic(
    String name,
    int partitions,
    Optional<Short> replication,
    Map<String, String> needed,
    Map<String, String> overrides,
    List<Map.Entry<String, String>> preferred) {

  /** Returns a request for the topic, with all its preferred settings. */
  public NewTopic request() {
    return with(preferred);
  }

  /** Returns a request for the topic, with these of its preferred settings. */
  NewTopic with(List<Map.Entry<String, String>> tuning) {
    Map<String, String> settings = new HashMap<>(overrides);
    needed.forEach(
        (setting, least) ->
            settings.merge(
                setting,
                least,
                (given, unused) -> TopicRules.satisfies(setting, given, least) ? given : least));
    tuning.forEach(setting -> settings.putIfAbsent(setting.getKey(), setting.getValue()));
    return new NewTopic(name, Optional.of(partitions), replication).configs(settings);
  }
}
