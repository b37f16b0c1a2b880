package dev.millrace.internal.snapshot;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.runtime.Pause;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;

/**
 * Takes one consistent cut of an application, which may be running.
 *
 * <p>It copies the application's topics, and follows them until it has caught up. The cut is a
 * moment at which it has read them all to their ends, and no transaction is open in any: each
 * transaction is then wholly in the copy or wholly outside. Nothing is read after that moment, so
 * neither compaction nor a purge can take anything away.
 *
 * <p>To bring such a moment about, it asks the instances to pause. It does not rely on them: it
 * sees from the offsets whether anything has moved, and tries again if so.
 */
public final class SnapshotTaker {
  private static final int ATTEMPTS = 20;

  /** What a copy of this length leaves to do fits well into a pause. */
  private static final long SHORT_COPY_MILLIS = 200;

  /** A request takes a moment to reach the instances. */
  private static final long ATTEMPT_MILLIS = Pause.LONGEST_MILLIS * 3 / 2;

  private static final long BETWEEN_ATTEMPTS_MILLIS = 2 * Pause.LONGEST_MILLIS;
  private static final long POLL_MILLIS = 10;

  /** The last record that was read may lie behind some transaction markers. */
  private static final int SAMPLED_OFFSETS = 20;

  private record Cut(
      Map<TopicPartition, Long> committed, List<TaskProgress> progress, boolean draining) {}

  private final Brokers brokers;
  private final InstantSource clock;
  private final Consumer<String> listener;

  /** The listener hears what is being done, in words for people. */
  public SnapshotTaker(Brokers brokers, InstantSource clock, Consumer<String> listener) {
    this.brokers = brokers;
    this.clock = clock;
    this.listener = listener;
  }

  /**
   * Writes a snapshot into a directory that has none.
   *
   * @throws IllegalStateException with the reason, if none can be taken
   */
  public Snapshot take(SnapshotDirectory directory) throws IOException {
    ControlState state = brokers.control();
    Manifest manifest =
        state
            .manifest()
            .orElseThrow(() -> refusal("it has never run on this cluster. Check --applicationId"));
    requireUnchanged(manifest);
    requireItsTopics(manifest, state.topicIds());
    SnapshotDirectory.Writer file = directory.write();
    LogCopy copy;
    Cut cut;
    long takenAt;
    try (file) {
      copy =
          new LogCopy(
              brokers,
              manifest,
              file,
              part ->
                  listener.accept(
                      "Copying: %d%%, %d MB".formatted((int) (100 * part), file.bytes() >> 20)));
      copy.copyState();
      cut = awaitCut(manifest, copy);
      takenAt = clock.millis();
    }
    Map<TopicPartition, Long> inputs =
        copy.positionsIn(manifest.inputPartitions().keySet(), cut.committed);
    Snapshot snapshot =
        new Snapshot(
            brokers.applicationId(),
            takenAt,
            manifest.encode(),
            cut.draining,
            cut.progress,
            Claim.Offset.of(inputs),
            samples(inputs),
            Claim.Offset.of(copy.framePositions(cut.committed)),
            file.bytes(),
            file.sha256());
    directory.describe(snapshot);
    return snapshot;
  }

  private ControlState requireUnchanged(Manifest manifest) {
    ControlState state = brokers.control();
    state
        .claim()
        .ifPresent(
            claim -> {
              throw refusal(
                  "%s is under way, or broke off. Try again once the application has started"
                      .formatted(claim.purpose()));
            });
    if (state.manifest().filter(manifest::saysTheSameAs).isEmpty()) {
      throw refusal("its steps or inputs have changed meanwhile. Try again");
    }
    return state;
  }

  /** A topic that no instance has started on may be missing, as it would be empty. */
  private void requireItsTopics(Manifest manifest, Map<String, String> noted) {
    Map<String, Brokers.Topic> found = brokers.describe(manifest.topics());
    for (String name : manifest.topics()) {
      Brokers.Topic topic = found.get(name);
      if (noted.containsKey(name) && (topic == null || !topic.id().equals(noted.get(name)))) {
        throw refusal("its topic %s has been deleted".formatted(name));
      }
    }
  }

  private Cut awaitCut(Manifest manifest, LogCopy copy) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      catchUp(copy);
      listener.accept("Waiting for a moment between transactions");
      boolean runs = brokers.hasMembers();
      if (runs) {
        brokers.writeControl(ControlState.PAUSE_KEY, new byte[] {ControlState.PAUSE_VERSION});
      }
      Optional<Cut> cut = tryCut(manifest, copy);
      for (long end = brokers.millis() + ATTEMPT_MILLIS;
          cut.isEmpty() && brokers.millis() < end; ) {
        brokers.pause(POLL_MILLIS);
        cut = tryCut(manifest, copy);
      }
      if (runs) {
        brokers.writeControl(ControlState.PAUSE_KEY, null);
      }
      if (cut.isPresent()) {
        return cut.get();
      }
      brokers.abortAbandonedTransactions();
      brokers.pause(BETWEEN_ATTEMPTS_MILLIS);
    }
    throw refusal(
        ("in %d attempts, it never stood still with all its topics read. An instance may be stuck, of a release"
                + " that does not pause, or writing faster than this machine reads. Stop the application, and try again")
            .formatted(ATTEMPTS));
  }

  /** Copies until what has come meanwhile takes little time, or no longer gets less. */
  private void catchUp(LogCopy copy) {
    for (long last = Long.MAX_VALUE; ; ) {
      long start = brokers.millis();
      copy.advance(brokers.stableEnds(copy.partitions()), brokers.groupOffsets().orElse(Map.of()));
      // The first reading of the progress is the long one, and so comes before the pause.
      brokers.stableProgress();
      long took = brokers.millis() - start;
      if (took <= SHORT_COPY_MILLIS || took >= last) {
        return;
      }
      last = took;
    }
  }

  /**
   * If each partition's end stays the same, and is stable in between, no transaction is open and
   * none writes. The control topic does not stand still, because of the instances' heartbeats. It
   * is enough that its progress is known up to where it ended at the beginning.
   */
  private Optional<Cut> tryCut(Manifest manifest, LogCopy copy) {
    TopicPartition control = brokers.controlPartition();
    List<TopicPartition> all = new ArrayList<>(copy.partitions());
    all.add(control);
    Map<TopicPartition, Long> ends = new HashMap<>(brokers.ends(all));
    Map<TopicPartition, Long> stable = new HashMap<>(brokers.stableEnds(all));
    long reported = requireNonNull(ends.remove(control));
    boolean still = requireNonNull(stable.remove(control)) >= reported && stable.equals(ends);
    Map<TopicPartition, Long> committed = brokers.groupOffsets().orElse(null);
    if (committed == null || !copy.advance(stable, committed) || !still) {
      return Optional.empty();
    }
    List<TaskProgress> progress = brokers.progress(reported);
    boolean draining = requireUnchanged(manifest).draining();
    if (!brokers.ends(copy.partitions()).equals(ends)) {
      return Optional.empty();
    }
    if (brokers.partitions(manifest.topics()).size() != copy.partitions().size()) {
      throw refusal("an instance has added topics or partitions meanwhile. Try again");
    }
    return Optional.of(new Cut(committed, progress, draining));
  }

  private List<Snapshot.Sample> samples(Map<TopicPartition, Long> positions) {
    List<TopicPartition> present =
        brokers.partitions(
            positions.keySet().stream().map(TopicPartition::topic).distinct().toList());
    Map<TopicPartition, Long> from = brokers.starts(present);
    Map<TopicPartition, Long> to = brokers.stableEnds(present);
    to.replaceAll((partition, end) -> Math.min(end, positions.getOrDefault(partition, 0L)));
    from.replaceAll(
        (partition, start) -> Math.max(start, to.getOrDefault(partition, 0L) - SAMPLED_OFFSETS));
    try {
      return Snapshot.Sample.lastIn(brokers, from, to);
    } catch (OffsetOutOfRangeException e) {
      // Retention has just moved a start, and the next look sees that.
      return samples(positions);
    }
  }

  private IllegalStateException refusal(String reason) {
    return new IllegalStateException(
        "No snapshot of application '%s' was taken: %s."
            .formatted(brokers.applicationId(), reason));
  }
}
