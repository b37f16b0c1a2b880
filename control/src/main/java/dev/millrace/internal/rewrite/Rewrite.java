package dev.millrace.internal.rewrite;

import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.control.Proposal;
import dev.millrace.internal.control.RewriteProgress;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.TaskProgress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Moves a stopped application to new topics, or new input offsets, in one atomic step.
 *
 * <ol>
 *   <li>A revision of the manifest claims the application. Instances that start now wait.
 *   <li>The new topics are filled. They are named after that revision, so nobody else writes them.
 *   <li>One record hands over: it holds the new manifest, and counts only right after the claim.
 *   <li>The group's offsets are moved, if they change, and the claim ends. The old topics go.
 * </ol>
 *
 * <p>Until the handover, the old application is whole. After it, whoever finds the claim can finish
 * the rest. A process that was taken for dead can do no harm with what it writes later.
 */
public final class Rewrite {
  private static final Logger LOG = LoggerFactory.getLogger(Rewrite.class);
  private static final long SETTLE_MILLIS = 90_000;
  private static final long SETTLE_POLL_MILLIS = 200;

  /** The work of one rewrite. */
  public interface Content {
    /** Says what is done, as in "a rescale". */
    String purpose();

    /** Returns the new manifest, whose new topics are of the given generation. */
    Manifest manifest(int generation);

    /** Fills the new topics, and returns what else changes with them. */
    Outcome fill(Manifest next, Rewrite rewrite);
  }

  /**
   * What changes beside the manifest. The first three are as in a {@link Proposal.Handover}.
   *
   * @param offsets those of the group that change
   */
  public record Outcome(
      List<String> stages,
      List<TaskProgress> progress,
      @Nullable Boolean draining,
      Map<TopicPartition, Long> offsets) {}

  private final Brokers brokers;
  private final Content content;
  private final Consumer<RewriteProgress> listener;
  private final AtomicLong beats = new AtomicLong();
  private volatile RewriteProgress progress;
  private Map<TopicPartition, Long> oldEnds = Map.of();

  public Rewrite(Brokers brokers, Content content, Consumer<RewriteProgress> listener) {
    this.brokers = brokers;
    this.content = content;
    this.listener = listener;
    progress = new RewriteProgress(0, 0, "Preparing " + content.purpose());
  }

  /** Returns the refusal that begins the message if an instance runs. */
  public static String refusal(Content content) {
    return "There cannot be " + content.purpose();
  }

  /**
   * Does the rewrite, unless another process changes the manifest first.
   *
   * @param state what {@link Claims#awaitEnd} has returned
   * @return whether this process has handed over
   * @throws IllegalStateException if an instance runs
   */
  public boolean run(ControlState state) {
    int base = state.manifest().map(Manifest::revision).orElse(0);
    Optional<Manifest> old = state.manifest().filter(unused -> state.claim().isEmpty());
    if (!brokers.awaitStopped(() -> revision() != base, refusal(content))) {
      return false;
    }
    int revision = base + 1;
    Manifest next = content.manifest(revision);
    List<String> oldTopics = old.map(Manifest::topics).orElse(List.of());
    List<Layout.Topic> added =
        next.internalTopics(brokers.applicationId()).stream()
            .filter(topic -> !oldTopics.contains(topic.name()))
            .toList();
    Claim claim =
        new Claim(
            UUID.randomUUID(),
            content.purpose(),
            added.stream().map(Layout.Topic::name).toList(),
            old.isEmpty(),
            null);
    Manifest claimed = old.orElse(next).withRevision(revision);
    // A refusal uses up no revision, so topics that others then make have the right names.
    brokers.checkCreate(added);
    if (old.isEmpty()) {
      brokers.create(List.of());
    }
    Claims.propose(brokers, new Proposal(claimed, claim, null));
    if (!holds(claim)) {
      return false;
    }
    Brokers.Repetition heartbeat = brokers.everySecond(this::beat);
    try (heartbeat) {
      listener.accept(progress);
      handOver(claim, revision, next, added, oldTopics);
    } catch (RuntimeException e) {
      if (giveUp(claim, claimed, e)) {
        throw e;
      }
    }
    return finish(claim, revision, oldTopics);
  }

  private int revision() {
    return brokers.control().manifest().map(Manifest::revision).orElse(0);
  }

  private boolean holds(Claim claim) {
    return brokers.control().claim().filter(found -> found.id().equals(claim.id())).isPresent();
  }

  private void handOver(
      Claim claim, int revision, Manifest next, List<Layout.Topic> added, List<String> oldTopics) {
    // An instance that was starting as the claim was made leaves again when it reads it.
    brokers.awaitStopped(() -> false, refusal(content));
    List<TopicPartition> old = brokers.partitions(oldTopics);
    oldEnds = settle(old);
    createEmpty(added);
    Outcome outcome = content.fill(next, this);
    brokers.flush();
    if (brokers.hasMembers() || !brokers.ends(old).equals(oldEnds)) {
      throw new IllegalStateException(
          "An instance of application '%s' has run during %s, which was given up. Stop every instance, and try again."
              .formatted(brokers.applicationId(), content.purpose()));
    }
    Claims.propose(
        brokers,
        new Proposal(
            // Steps that an upgrade adds are named after the revision, which must never come twice.
            next.withRevision(Math.max(revision, next.revision()) + 1),
            outcome.offsets().isEmpty()
                ? null
                : new Claim(
                    claim.id(),
                    claim.purpose(),
                    List.of(),
                    false,
                    Claim.Offset.of(outcome.offsets())),
            new Proposal.Handover(
                revision, outcome.stages(), outcome.progress(), outcome.draining())));
  }

  /** Others may have made the topics, or a process that outlived a reset may have left them. */
  private void createEmpty(List<Layout.Topic> topics) {
    brokers.delete(unfit(topics));
    brokers.create(topics);
    Set<String> unfit = unfit(topics);
    if (!unfit.isEmpty()) {
      throw new IllegalStateException(
          "%s: the topics %s have records, or too many partitions. Have them deleted."
              .formatted(refusal(content), unfit));
    }
  }

  private Set<String> unfit(List<Layout.Topic> topics) {
    Map<String, Integer> counts =
        topics.stream().collect(Collectors.toMap(Layout.Topic::name, Layout.Topic::partitions));
    Set<String> unfit = new TreeSet<>();
    brokers
        .ends(brokers.partitions(counts.keySet()))
        .forEach(
            (partition, end) -> {
              if (end > 0 || partition.partition() >= counts.getOrDefault(partition.topic(), 0)) {
                unfit.add(partition.topic());
              }
            });
    return unfit;
  }

  /** Waits until no transaction is open in the partitions, and returns their ends. */
  private Map<TopicPartition, Long> settle(List<TopicPartition> partitions) {
    for (long deadline = brokers.millis() + SETTLE_MILLIS; ; brokers.pause(SETTLE_POLL_MILLIS)) {
      brokers.abortAbandonedTransactions();
      Map<TopicPartition, Long> ends = brokers.stableEnds(partitions);
      if (brokers.groupOffsets().isPresent() && brokers.ends(partitions).equals(ends)) {
        return ends;
      }
      if (brokers.millis() > deadline) {
        throw new IllegalStateException(
            ("%s while a transaction of application '%s' is open, and one has been for %d s. Start the"
                    + " application as it was, which ends that transaction, and stop it again.")
                .formatted(refusal(content), brokers.applicationId(), SETTLE_MILLIS / 1000));
      }
      report(0, "Waiting for the last transactions to end");
    }
  }

  /**
   * Ends the claim after a failure, and returns whether that failure matters. It does not if the
   * handover has happened after all, or another process has taken over and deleted the new topics.
   */
  private boolean giveUp(Claim claim, Manifest claimed, RuntimeException failure) {
    try {
      if (!holds(claim) || brokers.control().hasHandedOver(claimed.revision())) {
        return false;
      }
      if (!claim.first()) {
        Claims.release(brokers, claimed, claim);
        if (brokers.control().hasHandedOver(claimed.revision())) {
          return false;
        }
        brokers.delete(claim.topics());
      }
    } catch (RuntimeException e) {
      if (e != failure) {
        failure.addSuppressed(e);
      }
    }
    return true;
  }

  private boolean finish(Claim claim, int revision, List<String> oldTopics) {
    ControlState state = brokers.control();
    boolean won = state.hasHandedOver(revision);
    Manifest current = state.manifest().orElseThrow();
    Set<String> unused = new TreeSet<>(won ? oldTopics : claim.topics());
    current.topics().forEach(unused::remove);
    state
        .claim()
        .filter(found -> won && found.id().equals(claim.id()))
        .ifPresent(found -> Claims.release(brokers, current, found));
    try {
      brokers.delete(unused);
    } catch (RetriableException e) {
      LOG.warn("The next start deletes {}, as that has failed now: {}", unused, e.getMessage());
    }
    return won;
  }

  /** Returns the end of each partition of the old topics, which no longer change. */
  public Map<TopicPartition, Long> oldEnds() {
    return oldEnds;
  }

  /** Tells how far the work has come. It may be called for each record. */
  public void report(int percent, String text) {
    if (percent != progress.percent() || !text.equals(progress.text())) {
      progress = new RewriteProgress(0, percent, text);
      listener.accept(progress);
    }
  }

  private void beat() {
    RewriteProgress now = progress;
    brokers.writeControl(
        RewriteProgress.KEY,
        new RewriteProgress(beats.incrementAndGet(), now.percent(), now.text()).encode());
  }
}
