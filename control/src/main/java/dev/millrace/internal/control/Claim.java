package dev.millrace.internal.control;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Says that one process is rewriting the application, so that no instance may run. It is part of a
 * {@link Proposal}, and so of the stored format.
 *
 * @param id tells the process from another that proposed the same revision
 * @param purpose what it does, for people, such as "a rescale"
 * @param topics those that it fills, which are deleted if it does not finish
 * @param first whether there was no application before it, so that the manifest has no state yet
 * @param offsets what the group's offsets must become before the claim ends, or null if they stay
 */
public record Claim(
    UUID id, String purpose, List<String> topics, boolean first, @Nullable List<Offset> offsets) {
  /** The offset at which one partition goes on. */
  public record Offset(String topic, int partition, long offset) {
    /** This offset says that the group must have none. */
    public static final long NONE = -1;

    public static List<Offset> of(Map<TopicPartition, Long> offsets) {
      return offsets.entrySet().stream()
          .map(
              each -> new Offset(each.getKey().topic(), each.getKey().partition(), each.getValue()))
          .sorted(Comparator.comparing(Offset::topic).thenComparing(Offset::partition))
          .toList();
    }

    public static Map<TopicPartition, Long> byPartition(List<Offset> offsets) {
      Map<TopicPartition, Long> map = new LinkedHashMap<>();
      offsets.forEach(each -> map.put(new TopicPartition(each.topic, each.partition), each.offset));
      return map;
    }
  }
}
