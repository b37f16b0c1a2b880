package dev.millrace.internal.flow;

import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress.Flow;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The flow control of one task. Only the thread that has the task may call it. */
public final class TaskFlow {
  /** Nothing wakes a paused task, so it looks at the others' progress at this interval. */
  public static final long CHECK_MILLIS = 20;

  /** A receiver that has taken this part of the limit may have a sender waiting to hear so. */
  private static final int NEWSWORTHY_PART = 128;

  private final FlowBoard board;
  private final FlowBoard.@Nullable Rules rules;
  private final Stage stage;
  private final int partition;
  private final Map<String, ShuffleBacklog> backlogs = new LinkedHashMap<>();
  private final List<AlignedSource> sources = new ArrayList<>();
  private long unreportedBytes;

  TaskFlow(FlowBoard board, FlowBoard.@Nullable Rules rules, Stage stage, int partition) {
    this.board = board;
    this.rules = rules;
    this.stage = stage;
    this.partition = partition;
  }

  /** Returns the count of what the task has in a shuffle, unless flow control is off. */
  public Optional<ShuffleBacklog> backlogIn(Shuffle shuffle) {
    return Optional.ofNullable(rules)
        .map(
            on ->
                backlogs.computeIfAbsent(
                    shuffle.id(), unused -> new ShuffleBacklog(board, on.limits(), shuffle)));
  }

  public PartitionAlignment alignPartition(String topic) {
    String name = "Partition %d of topic '%s'".formatted(partition, topic);
    return add(new PartitionAlignment(this, name, readAhead()));
  }

  /** Only a step that emits a stream, and not a finite batch for each element, is aligned. */
  public RestrictionAlignment alignRestrictions(String step, boolean isStream) {
    return add(new RestrictionAlignment(this, "'" + step + "'", isStream ? readAhead() : null));
  }

  private <S extends AlignedSource> S add(S source) {
    sources.add(source);
    return source;
  }

  private @Nullable ReadAhead readAhead() {
    return rules == null || rules.groups().leadsOf(stage).isEmpty()
        ? null
        : new ReadAhead(board, rules.limits(), rules.groups().leadsOf(stage));
  }

  /** Returns whether the task must make no more output until its receivers have taken some. */
  public boolean isBackPressured() {
    for (ShuffleBacklog backlog : backlogs.values()) {
      if (backlog.isFull()) {
        notePause();
        return true;
      }
    }
    return false;
  }

  /** Notes that the task takes no input for now, so its sources are neither idle nor starved. */
  public void notePause() {
    sources.forEach(AlignedSource::notePause);
  }

  /** Counts a frame that the task has taken from its own shuffle. */
  public void took(int bytes) {
    unreportedBytes += bytes;
  }

  /** Returns whether another task may be waiting for this one's next report. */
  public boolean hasUrgentNews() {
    return rules != null
        && (unreportedBytes > rules.limits().shuffleBytes() / NEWSWORTHY_PART
            || behindAt() != Long.MAX_VALUE);
  }

  /** Notes that the last {@link #report} has been written. */
  public void reported() {
    unreportedBytes = 0;
  }

  /** Returns what other tasks need to know, given where the task's own shuffle goes on. */
  public Flow report(long taken) {
    publish();
    return new Flow(taken, behindAt(), pause());
  }

  /** Returns a sentence on why the task or one of its sources waits, or the empty text. */
  public String pause() {
    return backlogs.values().stream()
        .filter(ShuffleBacklog::isFull)
        .map(ShuffleBacklog::describe)
        .findFirst()
        .or(() -> sources.stream().flatMap(source -> source.pause().stream()).findFirst())
        .orElse("");
  }

  void publish() {
    board.news(stage)[partition].say(behindAt(), millis());
  }

  private long behindAt() {
    long least = Long.MAX_VALUE;
    for (AlignedSource source : sources) {
      least = Math.min(least, source.behindAt());
    }
    return least;
  }

  long millis() {
    return board.millis();
  }
}
