package dev.millrace.internal.binding;

import java.util.List;
import java.util.Optional;
import org.apache.beam.sdk.values.PCollection;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** A native read of topics. All threads share it. */
public interface TopicRead {
  List<String> topics();

  /** Returns whether the read takes a partition of one of its topics. */
  default boolean takes(String topic, int partition) {
    return true;
  }

  /** Returns the pattern from which the topics are chosen, if the read does not name them. */
  default Optional<TopicPattern> pattern() {
    return Optional.empty();
  }

  /** Returns the collections that the read fills, in the order in which its readers number them. */
  List<PCollection<?>> outputs();

  /**
   * Returns the time of the first record to take, as this version of the pipeline gives it, or null
   * if it gives none.
   */
  default @Nullable Instant startTime() {
    return null;
  }

  /** Returns the time before whose first record the read ends, or null if it has none. */
  default @Nullable Instant stopTime() {
    return null;
  }

  /** Returns the user's consumer group at whose offsets the read first starts, if there is one. */
  default Optional<String> startingGroup() {
    return Optional.empty();
  }

  /** Returns the user's consumer group whose offsets are to follow this read, if there is one. */
  default Optional<String> followingGroup() {
    return Optional.empty();
  }
}
