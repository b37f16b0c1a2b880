package dev.millrace.internal.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.rewrite.Rewrite;
import dev.millrace.internal.task.ProgressRow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.TopicPartition;

/** Puts a snapshot in the place of an application, or makes a new application of it. */
public final class Restore extends Rewind {
  private final SnapshotDirectory directory;
  private final Snapshot snapshot;
  private final Manifest saved;
  private final Map<TopicPartition, Long> given;
  private final Map<TopicPartition, Long> offsets;
  private final List<String> notes = new ArrayList<>();
  private final Map<String, Brokers.Topic> inputs;

  /**
   * Checks that the snapshot fits this cluster.
   *
   * @param snapshot what {@link SnapshotDirectory#verify} has returned
   * @param given offsets that count in place of the snapshot's
   * @param skipGaps whether a partition whose position has been deleted goes on at its first record
   */
  public Restore(
      Brokers brokers,
      SnapshotDirectory directory,
      Snapshot snapshot,
      Map<TopicPartition, Long> given,
      boolean skipGaps) {
    super(brokers);
    this.directory = directory;
    this.snapshot = snapshot;
    this.given = given;
    // The stand-ins for a pattern's deleted topics are named after the application.
    String json = new String(snapshot.manifest(), UTF_8);
    saved =
        Manifest.decode(
            json.replace(
                    '"' + EmptyTopic.prefix(snapshot.applicationId()), '"' + EmptyTopic.prefix(id))
                .getBytes(UTF_8));
    inputs = requireInputs(saved);
    requireValid(given, saved);
    offsets = Claim.Offset.byPartition(snapshot.inputs());
    offsets
        .keySet()
        .removeIf(partition -> given.containsKey(partition) || EmptyTopic.is(partition.topic()));
    checkPositions(skipGaps);
    offsets.putAll(given);
    requireStopped();
  }

  private void checkPositions(boolean skipGaps) {
    Map<TopicPartition, Long> starts = brokers.starts(offsets.keySet());
    Map<TopicPartition, Long> ends = brokers.stableEnds(offsets.keySet());
    Map<TopicPartition, Long> lasts = brokers.ends(offsets.keySet());
    Map<TopicPartition, Long> from = new HashMap<>();
    Map<TopicPartition, Long> to = new HashMap<>();
    for (Snapshot.Sample sample : snapshot.samples()) {
      TopicPartition partition = sample.topicPartition();
      if (sample.offset() >= starts.getOrDefault(partition, Long.MAX_VALUE)
          && sample.offset() < ends.getOrDefault(partition, 0L)) {
        from.put(partition, sample.offset());
        to.put(partition, sample.offset() + 1);
      }
    }
    for (Snapshot.Sample found : Snapshot.Sample.lastIn(brokers, from, to)) {
      if (!snapshot.samples().contains(found)) {
        throw refusal(
            found.topicPartition(),
            "has another record at offset %d than the application had read"
                .formatted(found.offset()),
            "Copy the topic with its offsets");
      }
    }
    offsets.replaceAll(
        (partition, offset) -> {
          long start = starts.getOrDefault(partition, 0L);
          if (offset > lasts.getOrDefault(partition, 0L)) {
            throw refusal(
                partition,
                "ends at offset %d, and the snapshot goes on at %d"
                    .formatted(lasts.get(partition), offset),
                "Copy the rest of the topic");
          } else if (offset < start && !skipGaps) {
            throw refusal(
                partition,
                "starts at offset %d, and the snapshot goes on at %d".formatted(start, offset),
                "Accept the loss with --skipInputGaps");
          } else if (offset < start) {
            notes.add(
                "The offsets %d to %d of %s are gone, and are skipped."
                    .formatted(offset, start - 1, partition));
          }
          return Math.max(offset, start);
        });
  }

  private IllegalStateException refusal(TopicPartition partition, String fact, String remedy) {
    return new IllegalStateException(
        "The snapshot does not fit this cluster: partition %d of topic '%s' %s. %s, or say where it goes on with --offset=%s:%d=OFFSET. Nothing was changed."
            .formatted(
                partition.partition(),
                partition.topic(),
                fact,
                remedy,
                partition.topic(),
                partition.partition()));
  }

  @Override
  public String purpose() {
    return "a restore";
  }

  @Override
  public List<String> effects() {
    List<String> lines = new ArrayList<>();
    lines.add(
        current.isPresent()
            ? "All that application '%s' has stored now is deleted.".formatted(id)
            : "Application '%s' is created.".formatted(id));
    lines.addAll(moves(offsets));
    lines.addAll(notes);
    lines.add(
        "Output topics are not rolled back. Whatever was written after the snapshot is written again.");
    if (!id.equals(snapshot.applicationId())) {
      lines.add(
          "It writes to the same topics as '%s', unless its code names others."
              .formatted(snapshot.applicationId()));
    }
    if (snapshot.draining()) {
      lines.add("The snapshot was taken after a request to drain, which the next start obeys.");
    }
    return lines;
  }

  @Override
  public List<Claim.Offset> offsets() {
    return Claim.Offset.of(offsets);
  }

  @Override
  public Manifest manifest(int generation) {
    List<Layout.Topic> empty =
        saved.inputPartitions().keySet().stream()
            .filter(EmptyTopic::is)
            .map(name -> new Layout.Topic(name, EmptyTopic.partitions(name), Layout.Kind.SHUFFLE))
            .toList();
    if (!empty.isEmpty()) {
      brokers.create(empty);
      inputs.putAll(brokers.describe(empty.stream().map(Layout.Topic::name).toList()));
    }
    ReadRanges reads =
        change(
            saved.reads(),
            (topic, range) ->
                new ReadRanges.TopicRange(
                    requireNonNull(inputs.get(topic)).id(),
                    starts(topic, range.starts(), given, Math::min),
                    range.startTime(),
                    range.stops()));
    return saved.in(newLayout(saved, generation), reads);
  }

  @Override
  public Rewrite.Outcome fill(Manifest next, Rewrite rewrite) {
    List<Layout.Topic> before = saved.internalTopics(snapshot.applicationId());
    List<Layout.Topic> after = next.internalTopics(id);
    Map<TopicPartition, Long> frames = Claim.Offset.byPartition(snapshot.frames());
    try {
      directory.read(
          snapshot,
          (index, partition, offset, key, value) -> {
            Layout.Topic topic = before.get(index);
            boolean counts =
                switch (topic.kind()) {
                  case SHUFFLE ->
                      offset
                          >= frames.getOrDefault(new TopicPartition(topic.name(), partition), 0L);
                  case CHANGELOG -> !holdsAnOffset(requireNonNull(key));
                  case VIEWS -> true;
                };
            if (counts) {
              brokers.send(after.get(index).name(), partition, key, value);
            }
          },
          part -> rewrite.report((int) (100 * part), "Restoring a snapshot"));
    } catch (IOException e) {
      throw new UncheckedIOException(
          "The snapshot in %s cannot be read: %s".formatted(directory, e.getMessage()), e);
    }
    storePositions(next);
    Set<String> topics = new TreeSet<>(next.inputPartitions().keySet());
    current.ifPresent(old -> topics.addAll(old.inputPartitions().keySet()));
    List<String> stages = next.stages().stream().map(Manifest.StageEntry::id).toList();
    List<TaskProgress> progress =
        snapshot.progress().stream()
            .filter(task -> stages.contains(task.stage()))
            .map(TaskProgress::ofCopy)
            .toList();
    return new Rewrite.Outcome(
        allStages(next), progress, snapshot.draining(), only(offsets, topics));
  }

  /** Offsets and leader epochs mean nothing in the new topics, nor on another cluster. */
  private static boolean holdsAnOffset(byte[] row) {
    return ProgressRow.POSITION.has(row) || ProgressRow.VIEW_VERSION.has(row);
  }

  /** A task goes on from these rows if the group's offsets expire before its start. */
  private void storePositions(Manifest next) {
    for (Manifest.StageEntry stage : next.stages()) {
      String changelog = next.layout(id).changelog(stage.id());
      offsets.forEach(
          (partition, offset) -> {
            if (stage.topics().contains(partition.topic())) {
              brokers.send(
                  changelog,
                  partition.partition(),
                  ProgressRow.POSITION.key(Names.hash(partition.topic()), 0),
                  new ByteWriter().sortable(offset).toArray());
            }
          });
    }
  }
}
