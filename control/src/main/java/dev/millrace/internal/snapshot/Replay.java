package dev.millrace.internal.snapshot;

import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.io.InputOffsets;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.rewrite.Rewrite;
import dev.millrace.internal.shape.Part;
import dev.millrace.internal.shape.Parts;
import dev.millrace.internal.shape.StepShape;
import dev.millrace.internal.task.Watermarks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Starts inputs again from a time or from offsets, with the application's state or without it. */
public final class Replay extends Rewind {
  /**
   * What the operator asks for.
   *
   * @param millis the time at which topics start again, if there is one
   * @param topics those that the time is for. If there are none, it is for all but live tables'.
   * @param offsets offsets that count in place of the time
   */
  public record Request(
      @Nullable Long millis,
      List<String> topics,
      Map<TopicPartition, Long> offsets,
      boolean keepState) {}

  private final Manifest stored;
  private final boolean keepState;
  private final Map<String, Brokers.Topic> inputs;
  private final Map<TopicPartition, Long> offsets = new HashMap<>();
  private final Map<TopicPartition, Long> firstOffsets;

  /** Works out the offsets, and checks that the application can go on from them. */
  public Replay(Brokers brokers, Request request) {
    super(brokers);
    stored =
        current.orElseThrow(
            () ->
                new IllegalStateException(
                    "Application '%s' has never run on this cluster. Check --applicationId."
                        .formatted(id)));
    keepState = request.keepState();
    inputs = requireInputs(stored);
    Long millis = request.millis();
    if (millis != null) {
      offsets.putAll(brokers.offsetsAt(partitionsOf(topicsOf(request)), millis));
    }
    requireValid(request.offsets(), stored);
    offsets.putAll(request.offsets());
    if (offsets.isEmpty()) {
      throw new IllegalArgumentException(
          "Application '%s' has no native read to replay. Name a live table's topic with --topic, or use 'millrace reset'."
              .formatted(id));
    }
    firstOffsets = brokers.starts(partitionsOf(realInputs()));
    requireStopped();
    if (keepState) {
      requireOpenReads();
    }
  }

  private List<String> realInputs() {
    return stored.inputPartitions().keySet().stream()
        .filter(topic -> !EmptyTopic.is(topic))
        .sorted()
        .toList();
  }

  /** Partitions that have been added since the last start have not been read at all. */
  private List<TopicPartition> partitionsOf(List<String> topics) {
    return brokers.partitions(topics).stream()
        .filter(
            each ->
                !keepState
                    || each.partition() < stored.inputPartitions().getOrDefault(each.topic(), 0))
        .toList();
  }

  private List<String> topicsOf(Request request) {
    for (String topic : request.topics()) {
      if (!realInputs().contains(topic)) {
        throw new IllegalArgumentException(
            "Application '%s' does not read topic '%s' natively. It reads %s."
                .formatted(id, topic, realInputs()));
      }
    }
    if (!request.topics().isEmpty()) {
      return request.topics();
    }
    // A table that began at a time would lack every key that has not changed since.
    List<String> tableReads =
        stored.shape().steps().stream()
            .filter(Replay::isLiveTable)
            .flatMap(table -> table.origins().stream())
            .toList();
    List<String> tables =
        stored.shape().steps().stream()
            .filter(step -> tableReads.contains(step.storedName()))
            .flatMap(read -> read.topics().stream())
            .toList();
    return realInputs().stream().filter(topic -> !tables.contains(topic)).toList();
  }

  private static boolean isLiveTable(StepShape step) {
    Part kind = step.parts().get(Parts.KIND_OF_VIEW);
    return kind != null && kind.form().equals(ViewSpec.Access.LIVE.name());
  }

  private boolean isReplayed(String topic) {
    return offsets.keySet().stream().anyMatch(partition -> partition.topic().equals(topic));
  }

  /** A read that has ended has sent its last watermark, and takes no record again. */
  private void requireOpenReads() {
    List<TaskProgress> progress = brokers.stableProgress();
    boolean ended = brokers.control().draining();
    for (Manifest.StageEntry stage : stored.stages()) {
      ended |=
          stage.topics().stream().anyMatch(this::isReplayed)
              && progress.stream()
                  .anyMatch(
                      task ->
                          task.stage().equals(stage.id())
                              && task.inputWatermark() >= Watermarks.END);
    }
    if (ended) {
      throw new IllegalStateException(
          "Application '%s' has been drained, or its read has ended, so its state takes no more input. Replay with --dropState, or restore a snapshot."
              .formatted(id));
    }
  }

  @Override
  public String purpose() {
    return "a replay";
  }

  @Override
  public List<String> effects() {
    List<String> lines = new ArrayList<>(moves(offsets));
    if (keepState) {
      lines.add(
          "State and watermarks stay. A record that is read again is added to open windows and to state a second time, and is dropped as late where its window has closed.");
    } else {
      lines.add(
          "All that application '%s' has stored is deleted: state, timers, windows, views and elements in flight."
              .formatted(id));
      lines.add(
          "Every other input, and every source that is no native Kafka read, begins where it first did.");
    }
    lines.add(
        "Output topics are not rolled back. The results of what is read again are written again.");
    return lines;
  }

  @Override
  public List<Claim.Offset> offsets() {
    return Claim.Offset.of(offsets);
  }

  @Override
  public Manifest manifest(int generation) {
    if (keepState) {
      return stored.in(
          stored.layout(id),
          change(
              stored.reads(),
              (topic, range) ->
                  isReplayed(topic)
                      ? new ReadRanges.TopicRange(
                          range.topicId(),
                          starts(topic, range.starts(), offsets, Math::min),
                          null,
                          range.stops())
                      : range));
    }
    return stored.in(newLayout(stored, generation), change(stored.reads(), this::afresh));
  }

  /**
   * A start that retention has deleted would fail the read, so it gives way to the first record.
   */
  private ReadRanges.TopicRange afresh(String topic, ReadRanges.TopicRange range) {
    Brokers.Topic input = inputs.get(topic);
    String topicId = input == null ? range.topicId() : input.id();
    List<Long> first = topicId.equals(range.topicId()) ? range.starts() : List.of();
    List<Long> present =
        starts(
            topic,
            first,
            firstOffsets,
            (start, least) -> start < least ? InputOffsets.BEGINNING : start);
    return new ReadRanges.TopicRange(
        topicId,
        starts(topic, present, offsets, (start, offset) -> offset),
        isReplayed(topic) ? null : range.startTime(),
        List.of());
  }

  @Override
  public Rewrite.Outcome fill(Manifest next, Rewrite rewrite) {
    return keepState
        ? new Rewrite.Outcome(List.of(), List.of(), null, offsets)
        : new Rewrite.Outcome(
            allStages(next), List.of(), false, only(offsets, stored.inputPartitions().keySet()));
  }
}
