package dev.millrace.internal.snapshot;

import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.control.RewriteProgress;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.io.InputOffsets;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.rewrite.Claims;
import dev.millrace.internal.rewrite.Rewrite;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * A rewrite that an operator asks for, and confirms after seeing what it does. Making one changes
 * nothing, and throws if it would be refused.
 */
public abstract sealed class Rewind implements Rewrite.Content permits Restore, Replay {
  final Brokers brokers;
  final String id;

  /** This is the application as the operator is told of it, if there is one. */
  final Optional<Manifest> current;

  Rewind(Brokers brokers) {
    this.brokers = brokers;
    this.id = brokers.applicationId();
    this.current = manifestOf(brokers.control());
  }

  private static Optional<Manifest> manifestOf(ControlState state) {
    return state.manifest().filter(unused -> state.claim().filter(Claim::first).isEmpty());
  }

  final void requireStopped() {
    brokers.awaitStopped(() -> false, Rewrite.refusal(this));
  }

  /** Returns a line for each thing that it destroys or repeats. */
  public abstract List<String> effects();

  /** Returns where the partitions of the inputs go on afterwards, where that is set. */
  public abstract List<Claim.Offset> offsets();

  /**
   * Does it.
   *
   * @throws IllegalStateException if it is refused, in which case the application is as it was
   */
  public final void run(Consumer<RewriteProgress> listener) {
    ControlState state = Claims.awaitEnd(brokers, listener);
    boolean same =
        manifestOf(state)
            .map(found -> found.withRevision(0))
            .equals(current.map(listed -> listed.withRevision(0)));
    if (!same || !new Rewrite(brokers, this, listener).run(state)) {
      throw new IllegalStateException(
          "Another process has changed application '%s' meanwhile, so %s did not happen. Try again."
              .formatted(id, purpose()));
    }
  }

  /**
   * Returns a line for each partition, with where the application stands and where it will go on.
   */
  final List<String> moves(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, Long> now = brokers.groupOffsets().orElse(Map.of());
    List<String> lines = new ArrayList<>();
    for (Claim.Offset next : Claim.Offset.of(offsets)) {
      Long old = now.get(new TopicPartition(next.topic(), next.partition()));
      long back = old == null ? 0 : old - next.offset();
      String change =
          back == 0
              ? ""
              : back > 0
                  ? ", so %d offset(s) are read again".formatted(back)
                  : ", so %d offset(s) are skipped".formatted(-back);
      lines.add(
          "Partition %d of topic %s goes on at offset %d%s."
              .formatted(next.partition(), next.topic(), next.offset(), change));
    }
    return lines;
  }

  /** Returns these offsets, and the deletion of the group's others in the given topics. */
  final Map<TopicPartition, Long> only(
      Map<TopicPartition, Long> offsets, Collection<String> topics) {
    Map<TopicPartition, Long> all = new HashMap<>();
    brokers.partitions(topics).forEach(partition -> all.put(partition, Claim.Offset.NONE));
    all.putAll(offsets);
    return all;
  }

  /** Refuses an offset of the operator's in a partition that is no input, or does not have it. */
  final void requireValid(Map<TopicPartition, Long> given, Manifest manifest) {
    for (TopicPartition partition : given.keySet()) {
      if (partition.partition() < 0
          || partition.partition()
              >= manifest.inputPartitions().getOrDefault(partition.topic(), 0)) {
        throw new IllegalArgumentException(
            "The application does not read partition %d of topic '%s' natively. Its inputs and their partition counts are %s."
                .formatted(partition.partition(), partition.topic(), manifest.inputPartitions()));
      }
    }
    Map<TopicPartition, Long> starts = brokers.starts(given.keySet());
    Map<TopicPartition, Long> ends = brokers.ends(given.keySet());
    given.forEach(
        (partition, offset) -> {
          if (offset < starts.getOrDefault(partition, 0L)
              || offset > ends.getOrDefault(partition, 0L)) {
            throw new IllegalArgumentException(
                "%s has no offset %d. It has %d to %d."
                    .formatted(partition, offset, starts.get(partition), ends.get(partition)));
          }
        });
  }

  /** Describes the manifest's inputs, and refuses one that is missing or has too few partitions. */
  final Map<String, Brokers.Topic> requireInputs(Manifest manifest) {
    Map<String, Brokers.Topic> found = brokers.describe(manifest.inputPartitions().keySet());
    manifest
        .inputPartitions()
        .forEach(
            (name, count) -> {
              Brokers.Topic topic = found.get(name);
              if (!EmptyTopic.is(name) && (topic == null || topic.partitions() < count)) {
                throw new IllegalStateException(
                    "%s: the application reads topic '%s' with %d partition(s), and this cluster has %s."
                        .formatted(
                            Rewrite.refusal(this),
                            name,
                            count,
                            topic == null ? "no such topic" : "only " + topic.partitions()));
              }
            });
    return found;
  }

  /** Returns the ranges with a change made to each, which is told the range's topic. */
  static ReadRanges change(
      ReadRanges ranges, BiFunction<String, ReadRanges.TopicRange, ReadRanges.TopicRange> change) {
    Map<String, Map<String, ReadRanges.TopicRange>> reads = new TreeMap<>(ranges.reads());
    reads.replaceAll(
        (read, topics) -> {
          Map<String, ReadRanges.TopicRange> changed = new TreeMap<>(topics);
          changed.replaceAll(change);
          return changed;
        });
    return new ReadRanges(reads);
  }

  /** Returns a range's starts, with another for each partition of its topic that has an offset. */
  static List<Long> starts(
      String topic,
      List<Long> old,
      Map<TopicPartition, Long> offsets,
      BinaryOperator<Long> choice) {
    List<Long> starts = new ArrayList<>(old);
    offsets.forEach(
        (partition, offset) -> {
          if (partition.topic().equals(topic)) {
            while (starts.size() <= partition.partition()) {
              starts.add(InputOffsets.BEGINNING);
            }
            starts.set(
                partition.partition(), choice.apply(starts.get(partition.partition()), offset));
          }
        });
    return starts;
  }

  /** Returns the layout of a new incarnation in new topics, so that no local state is kept. */
  final Layout newLayout(Manifest manifest, int generation) {
    return new Layout(
        id,
        UUID.randomUUID(),
        manifest.shufflePartitions(),
        manifest.inputPartitions(),
        manifest.placement().movedTo(generation));
  }

  /** Returns the ids of the stages that the application has now, and of the manifest's. */
  final List<String> allStages(Manifest next) {
    return Stream.concat(current.stream(), Stream.of(next))
        .flatMap(manifest -> manifest.stages().stream())
        .map(Manifest.StageEntry::id)
        .distinct()
        .toList();
  }
}
