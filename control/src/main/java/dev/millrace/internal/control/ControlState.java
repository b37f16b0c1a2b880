package dev.millrace.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.bytes.Formats;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Holds what the records of a control topic add up to. The class is thread-safe. The records have
 * these keys and values:
 *
 * <pre>
 * manifest/REVISION/UUID  a {@link Proposal}
 * pause                   a version byte, while a snapshot asks the instances to pause
 * rewrite                 a {@link RewriteProgress}
 * drain                   a version byte
 * heartbeat               a {@link Heartbeat}, which is no part of the state
 * task/STAGE/PARTITION    a {@link TaskProgress}
 * topic/NAME              a version byte, then the id of one of the application's topics
 * </pre>
 *
 * <p>Of the proposals for one revision, the first in the log is the manifest. Each has its own key
 * and is written once, so that compaction cannot change which that is.
 */
public final class ControlState {
  static final String MANIFEST_PREFIX = "manifest/";
  static final String DRAIN_KEY = "drain";
  static final byte DRAIN_VERSION = 1;
  public static final String PAUSE_KEY = "pause";
  public static final byte PAUSE_VERSION = 1;
  static final String TOPIC_PREFIX = "topic/";
  static final byte TOPIC_VERSION = 1;

  private final Map<String, TaskProgress> tasks = new TreeMap<>();
  private final Set<String> topics = new TreeSet<>();
  private final Map<String, String> topicIds = new TreeMap<>();
  private @Nullable Manifest manifest;
  private final Set<Integer> finishedClaims = new HashSet<>();
  private @Nullable Claim claim;
  private @Nullable RewriteProgress rewrite;
  private boolean draining;
  private long pauses;
  private boolean paused;

  /** These tasks' progress came with a handover, where no tombstone can delete it for good. */
  private final Set<String> handedOver = new HashSet<>();

  /** Takes the control topic's next record. */
  public synchronized void apply(String key, byte @Nullable [] value) {
    handedOver.remove(key);
    if (key.equals(PAUSE_KEY)) {
      paused = value != null;
      if (value != null) {
        Formats.check("The request to pause", value[0], PAUSE_VERSION);
        pauses++;
      }
    } else if (value == null) {
      tasks.remove(key);
    } else if (key.startsWith(TaskProgress.KEY_PREFIX)) {
      tasks.put(key, TaskProgress.decode(value));
    } else if (key.startsWith(MANIFEST_PREFIX)) {
      consider(Proposal.decode(value));
    } else if (key.equals(RewriteProgress.KEY)) {
      rewrite = RewriteProgress.decode(value);
    } else if (key.startsWith(TOPIC_PREFIX)) {
      Formats.check("The note of a topic's id", value[0], TOPIC_VERSION);
      topicIds.put(
          key.substring(TOPIC_PREFIX.length()), new String(value, 1, value.length - 1, UTF_8));
    } else if (key.equals(DRAIN_KEY)) {
      Formats.check("The request to drain", value[0], DRAIN_VERSION);
      draining = true;
    }
  }

  private void consider(Proposal proposal) {
    int current = manifest == null ? 0 : manifest.revision();
    Proposal.Handover handover = proposal.handover();
    if (proposal.manifest().revision() <= current
        || (handover != null && handover.follows() != current)) {
      return;
    }
    manifest = proposal.manifest();
    claim = proposal.claim();
    rewrite = null;
    topics.addAll(manifest.topics());
    if (claim != null) {
      topics.addAll(claim.topics());
    }
    if (handover != null) {
      finishedClaims.add(handover.follows());
      draining = Objects.requireNonNullElse(handover.draining(), draining);
      tasks.values().removeIf(task -> handover.stages().contains(task.stage()));
      for (TaskProgress task : handover.progress()) {
        String key = new String(task.key(), UTF_8);
        tasks.put(key, task);
        handedOver.add(key);
      }
    }
    List<String> stages = manifest.stages().stream().map(Manifest.StageEntry::id).toList();
    tasks
        .entrySet()
        .removeIf(
            task ->
                handedOver.contains(task.getKey()) && !stages.contains(task.getValue().stage()));
  }

  /** Returns the claim of the process that is rewriting the application, or died doing so. */
  public synchronized Optional<Claim> claim() {
    return Optional.ofNullable(claim);
  }

  /** Returns whether the claim that was made in this revision has led to a handover. */
  public synchronized boolean hasHandedOver(int revision) {
    return finishedClaims.contains(revision);
  }

  /** Returns what the holder of the claim has last reported. */
  public synchronized Optional<RewriteProgress> rewrite() {
    return Optional.ofNullable(claim == null ? null : rewrite);
  }

  /** Returns the number of the request to pause that stands, counted from 1, or 0 if none does. */
  public synchronized long pause() {
    return paused ? pauses : 0;
  }

  public synchronized Optional<Manifest> manifest() {
    return Optional.ofNullable(manifest);
  }

  /** Returns the topics that any revision of the manifest has owned or claimed. */
  public synchronized Set<String> topics() {
    return new TreeSet<>(topics);
  }

  /** Returns the ids that the application's topics had when an instance last started on them. */
  public synchronized Map<String, String> topicIds() {
    return new TreeMap<>(topicIds);
  }

  public synchronized boolean draining() {
    return draining;
  }

  /** Returns the last progress of each task that has written any, on whichever instance. */
  public synchronized List<TaskProgress> progress() {
    return List.copyOf(tasks.values());
  }

  /** Returns whether every task of the plan has said that it is done. */
  public synchronized boolean done(Plan plan, Layout layout) {
    for (Stage stage : plan.stages()) {
      for (int task = 0; task < layout.tasks(stage); task++) {
        TaskProgress progress = tasks.get(TaskProgress.KEY_PREFIX + stage.id() + "/" + task);
        if (progress == null || !progress.done()) {
          return false;
        }
      }
    }
    return true;
  }
}
