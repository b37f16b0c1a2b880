package dev.millrace.internal.runtime;

import dev.millrace.internal.stage.StageTask;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskClock;
import dev.millrace.internal.transaction.CommitPolicy;
import dev.millrace.internal.transaction.ThreadTransaction;
import dev.millrace.internal.transaction.Transition;
import dev.millrace.internal.transaction.Transition.State;
import dev.millrace.internal.transaction.TurnScheduler;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The tasks of one stream thread. {@link TurnScheduler} says whose turn it is. {@link #turn} asks
 * for a commit when {@link CommitPolicy} or a full cache calls for one, and {@link
 * ThreadTransaction} says whether that is safe.
 *
 * <p>The host calls it from that thread only. It repeats {@link PollLoop#poll} and {@link #turn}.
 * To commit, it calls {@link #endBundle} for each task that has had a turn, then {@link
 * #sendOffsets}, then {@link #commit}.
 *
 * <p>A task whose user code takes long is detached, and the others go on. Its next turn comes when
 * that work has ended, and only brings its open bundle into the transaction.
 */
public final class ThreadTasks {
  private static final long TURN_NANOS = 100_000_000;
  private static final long IDLE_CHECKPOINT_MILLIS = 1000;

  /** A host that has not run a turn by then may have dropped it, and is offered it again. */
  private static final long OFFER_MILLIS = 1000;

  /**
   * A commit sends no more than a producer's buffer holds by default, and a turn's worth, so that a
   * slow network cannot make it time out.
   */
  static final long MOST_HELD_BYTES = 32 << 20;

  /** This is how soon the end of a detached task's work is noticed. */
  private static final long DETACHED_MILLIS = 20;

  private final InstanceContext instance;
  private final TaskClock clock;
  private final ThreadTransaction<AssignedTask> transaction;
  private final TurnScheduler<AssignedTask> scheduler = new TurnScheduler<>(this::dueIn);
  private final CommitPolicy policy;

  /** These tasks get no turn until it is known where their input goes on. */
  private final Set<AssignedTask> unplaced = new LinkedHashSet<>();

  /** These tasks are busy on their own threads. They get no turn and no records. */
  private final Set<AssignedTask> detached = new LinkedHashSet<>();

  private final Map<TopicPartition, AssignedTask> owners = new HashMap<>();
  private long checkpointedMillis;
  private boolean bundlesEnded;

  /** The host has been told to give this task a turn, and has not done so yet. */
  private @Nullable AssignedTask offered;

  private long offeredMillis;

  /** The policy gave this answer when the coming turn was chosen. */
  private boolean commitAfterTurn;

  /** This task's last turn called for a commit, and the host has not been told. */
  private @Nullable AssignedTask owesCommit;

  /** The listener hears of each move of the thread's transaction. */
  public ThreadTasks(InstanceContext instance, Consumer<Transition> listener) {
    this.instance = instance;
    clock = instance.clock();
    transaction = new ThreadTransaction<>(listener);
    policy = new CommitPolicy(instance.settings().transactionTimeout());
  }

  /** Takes a new task, and starts its setup. */
  public void add(AssignedTask task) {
    unplaced.add(task);
    try {
      task.setUp();
    } catch (RuntimeException | Error e) {
      close(task); // The host closes only the tasks that it has opened without a failure.
      throw e;
    }
  }

  /** Closes a task. If it has records in the open transaction, that can no longer commit. */
  public void close(AssignedTask task) {
    offered = null;
    owesCommit = task.equals(owesCommit) ? null : owesCommit;
    unplaced.remove(task);
    detached.remove(task);
    unschedule(task);
    boolean workLost = transaction.leave(task);
    if (workLost && transaction.members().isEmpty()) {
      instance.countAbort();
    }
    task.close(workLost);
  }

  private void unschedule(AssignedTask task) {
    scheduler.remove(task);
    owners.values().removeIf(task::equals);
  }

  /** Goes on without a task whose work takes long, and without the bundle that it has open. */
  private void detach(AssignedTask task) {
    unschedule(task);
    detached.add(task);
    transaction.postponeBundle(task);
  }

  /** Returns the new tasks that have been set up, and throws if a setup has failed. */
  List<AssignedTask> unplaced() {
    for (AssignedTask task : unplaced) {
      if (task.isDetached() && task.work().hasEnded()) {
        task.work().attach();
      }
    }
    return unplaced.stream().filter(task -> !task.isDetached()).toList();
  }

  void placed(AssignedTask task) {
    if (unplaced.remove(task)) {
      policy.taskStarted(clock.millis());
    }
    scheduler.add(task);
    task.inbox().partitions().forEach(partition -> owners.put(partition, task));
  }

  Collection<AssignedTask> placed() {
    return scheduler.tasks();
  }

  @Nullable AssignedTask owner(TopicPartition partition) {
    return owners.get(partition);
  }

  /**
   * Lets the stores of idle tasks save what their last work left on the heap. That can take long,
   * so it waits until no task is in a transaction.
   */
  void checkpointIdle() {
    long now = clock.millis();
    if (transaction.members().isEmpty() && now - checkpointedMillis >= IDLE_CHECKPOINT_MILLIS) {
      checkpointedMillis = now;
      scheduler.tasks().forEach(task -> task.checkpoint(now));
    }
  }

  /** Returns the task that should have the next turn, if any should. */
  @Nullable AssignedTask next(BooleanSupplier caughtUp) {
    if (waitsForTheHost()) {
      return null;
    }
    for (AssignedTask task : detached) {
      if (task.work().hasEnded()) {
        return task;
      }
    }
    if (transaction.state() == State.BROKEN) {
      // Any turn will do, since it throws, and so makes the host give up the tasks.
      return Stream.concat(scheduler.tasks().stream(), detached.stream()).findFirst().orElse(null);
    }
    boolean paused = instance.pause().isOn();
    AssignedTask due = paused ? null : scheduler.next();
    Set<AssignedTask> members = transaction.members();
    commitAfterTurn =
        !members.isEmpty()
            && (paused
                || policy.wantsCommit(
                    clock.millis(), due != null && scheduler.hasWorkLeft(), caughtUp));
    // A commit can be asked for only from within a turn, so a member gets one that it does not
    // need.
    return due == null && commitAfterTurn
        ? members.stream().filter(task -> !task.isDetached()).findFirst().orElse(null)
        : due;
  }

  /** Returns the tasks that may have their turns together with the one that is {@link #next}. */
  List<AssignedTask> companionsOf(AssignedTask next) {
    boolean alone =
        commitAfterTurn || instance.pause().isOn() || transaction.state() == State.BROKEN;
    return alone || next.isDetached() ? List.of() : scheduler.companionsOf(next);
  }

  /** Returns whether the host already counts on these tasks, and need not be asked for a commit. */
  boolean needsNoHostFor(List<AssignedTask> due) {
    return transaction.state() == State.WORKING
        && !commitAfterTurn
        && due.stream().allMatch(task -> transaction.isMember(task) && !task.isDetached());
  }

  /**
   * Gives a member a turn that the host does not know of.
   *
   * @return whether the host should now commit, which the task's next {@link #turn} tells it
   */
  boolean turnWithoutHost(AssignedTask task) {
    boolean commit = turn(task);
    owesCommit = commit ? task : null;
    return commit;
  }

  /** Notes that the host will give the task a turn. */
  void offer(AssignedTask task) {
    offered = task;
    offeredMillis = clock.millis();
  }

  /**
   * A host does not commit during a rebalance, when further work would only grow the transaction.
   * It runs no turn while it is paused, when further offers would only fill its queue.
   */
  private boolean waitsForTheHost() {
    return transaction.state() == State.SEALED
        || (offered != null && clock.millis() - offeredMillis < OFFER_MILLIS);
  }

  /** A member needs no turn merely to get a bundle, since it has one coming. */
  private long dueIn(AssignedTask assigned) {
    if (instance.isStopping()) {
      return Operator.NEVER;
    }
    StageTask task = assigned.task();
    return transaction.isMember(assigned)
        ? task.dueIn()
        : Math.min(task.dueIn(), Math.min(task.bundleDueIn(), task.reportDueIn()));
  }

  /** Returns how long the thread may wait for records when it is no one's turn. */
  long idleMillis() {
    if (waitsForTheHost()) {
      return CommitPolicy.QUICK_MILLIS;
    } else if (instance.pause().isOn()) {
      return Pause.CHECK_MILLIS;
    }
    boolean awaitsWork = !detached.isEmpty() || !unplaced.isEmpty();
    long idle = Math.min(scheduler.idleMillis(), awaitsWork ? DETACHED_MILLIS : Long.MAX_VALUE);
    return transaction.members().isEmpty()
        ? idle
        : Math.min(idle, policy.askAgainIn(clock.millis()));
  }

  /**
   * Gives a task a turn. A turn that comes late, such as one that was meant for an earlier
   * assignment of the task, is skipped.
   *
   * @return whether the host should now commit
   */
  public boolean turn(AssignedTask task) {
    instance.checkFailure();
    offered = null;
    if (task.equals(owesCommit)) {
      owesCommit = null;
      return true;
    }
    boolean returns =
        detached.contains(task) && (task.work().hasEnded() || transaction.state() == State.BROKEN);
    if (!(returns || scheduler.tasks().contains(task)) || transaction.state() == State.SEALED) {
      return false;
    }
    if (transaction.members().isEmpty()) {
      policy.opened(clock.millis());
    }
    bundlesEnded = false;
    long startMillis = clock.millis();
    transaction.turn(task, returns ? () -> attach(task) : () -> task.turn(TURN_NANOS));
    boolean commit = returns || commitAfterTurn || policy.isOverdue(clock.millis());
    commitAfterTurn = false;
    if (task.isDetached()) {
      detach(task);
      commit = true;
    } else {
      scheduler.turnEnded(task, clock.millis() - startMillis);
      commit |= task.needsRoom() || heldBytes() > MOST_HELD_BYTES;
    }
    if (commit && transaction.state() == State.WORKING) {
      transaction.seal();
    }
    return commit;
  }

  private long heldBytes() {
    return transaction.inBundle().stream().mapToLong(AssignedTask::heldBytes).sum();
  }

  private void attach(AssignedTask task) {
    task.work().attach();
    detached.remove(task);
    placed(task);
  }

  /**
   * Sends a task's bundle. All open bundles end first, so that Kafka's transaction, which begins
   * with its first record, waits for no user code.
   */
  public void endBundle(AssignedTask task) {
    transaction.endBundle(
        task,
        () -> {
          if (!bundlesEnded) {
            bundlesEnded = true;
            transaction.inBundle().stream().filter(each -> !each.endBundle()).forEach(this::detach);
          }
          if (!task.isDetached()) {
            task.sendBundle();
          }
        });
  }

  /**
   * Adds offsets to the transaction: for each member, exactly where it is.
   *
   * @param known the host's own offsets, of which only those of other nodes' topics are kept
   */
  public void sendOffsets(
      Map<TopicPartition, OffsetAndMetadata> known,
      Consumer<Map<TopicPartition, OffsetAndMetadata>> producer) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new LinkedHashMap<>(known);
    offsets.keySet().removeIf(instance::consumes);
    for (AssignedTask task : transaction.members()) {
      offsets.putAll(task.bundleOffsets());
    }
    transaction.sendOffsets(() -> producer.accept(offsets));
  }

  /** Runs the producer's commit, if the transaction is whole, and then tells its members. */
  public void commit(Runnable producer) {
    transaction
        .commit(producer)
        .forEach(
            task -> {
              if (!task.committed()) {
                detach(task);
              }
            });
    owesCommit = null;
    policy.committed(clock.millis());
    instance.countCommit();
  }

  /** The host tells it what the producer does. */
  public ThreadTransaction<AssignedTask> transaction() {
    return transaction;
  }
}
