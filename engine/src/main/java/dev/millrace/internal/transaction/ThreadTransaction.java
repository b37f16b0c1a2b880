package dev.millrace.internal.transaction;

import dev.millrace.internal.transaction.Transition.Move;
import dev.millrace.internal.transaction.Transition.State;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Decides whether a thread's transaction may commit. It makes only the moves of {@link
 * Transition#LEGAL}.
 *
 * <p>All tasks of a thread share one producer. A task that has had a turn is a <em>member</em>, and
 * is ahead of what Kafka has committed. So the transaction commits only if every member has ended
 * or postponed its bundle and is still here, and if it does not commit, no member may ever work
 * again. Kafka Streams does not see to that: it can commit the other tasks' work with half of a
 * failed task's.
 *
 * @param <T> the type of a task
 */
public final class ThreadTransaction<T> {
  private final Consumer<Transition> listener;
  private final Set<T> members = new LinkedHashSet<>();
  private final Set<T> inBundle = new HashSet<>();
  private State state = State.IDLE;

  /** The producer has begun a transaction, and has neither committed nor aborted it. */
  private boolean open;

  /** The producer's own thread sets this, and so cannot make a move itself. */
  private volatile boolean sendFailed;

  /** The listener hears of each move just after it is made. */
  public ThreadTransaction(Consumer<Transition> listener) {
    this.listener = listener;
  }

  public State state() {
    return state;
  }

  /** Returns the members, in the order of their first turns. */
  public Set<T> members() {
    return Collections.unmodifiableSet(members);
  }

  public boolean isMember(T task) {
    return members.contains(task);
  }

  /** Notes that the producer has begun a transaction. */
  public void begun() {
    move(Move.BEGIN);
    open = true;
    sendFailed = false;
  }

  /**
   * Runs a task's turn, which makes the task a member.
   *
   * @throws TasksLostException if the transaction is broken
   */
  public void turn(T task, Runnable turn) {
    if (state == State.BROKEN) {
      throw refusal("The thread's transaction was given up.");
    }
    move(Move.TURN);
    members.add(task);
    inBundle.add(task);
    runOrBreak(turn);
  }

  /** Notes that a commit has been asked for. */
  public void seal() {
    move(Move.SEAL);
  }

  /** Runs the end of a task's bundle, unless it has none open or its work is lost anyway. */
  public void endBundle(T task, Runnable end) {
    if (state != State.BROKEN && inBundle.contains(task)) {
      runOrBreak(end);
      closeBundle(task);
    }
  }

  public boolean hasOpenBundles() {
    return !inBundle.isEmpty();
  }

  /** Returns the members whose bundles are open. */
  public List<T> inBundle() {
    return members.stream().filter(inBundle::contains).toList();
  }

  /**
   * Lets the transaction commit without a member's open bundle, of which nothing has been sent. A
   * later turn brings that bundle into a later transaction.
   */
  public void postponeBundle(T task) {
    closeBundle(task);
  }

  private void closeBundle(T task) {
    if (inBundle.remove(task) && inBundle.isEmpty() && state != State.BROKEN) {
      move(Move.END_BUNDLES);
    }
  }

  /**
   * Runs the call that adds the members' offsets to the transaction.
   *
   * @throws TasksLostException if the transaction is not whole
   */
  public void sendOffsets(Runnable send) {
    if (state == State.BROKEN || hasOpenBundles() || sendFailed) {
      throw refusal("The transaction holds part of a bundle, so it is given up.");
    }
    move(Move.SEND_OFFSETS);
    runOrBreak(send);
  }

  /**
   * Runs the call that commits, and returns the members whose work is now durable. If the call
   * throws, Kafka may or may not have committed, and only the changelogs can tell.
   *
   * @throws TasksLostException if the offsets have not been sent, or a record has failed since
   */
  public List<T> commit(Runnable commit) {
    if (state != State.IDLE && (state != State.COMMITTING || sendFailed)) {
      throw refusal("The transaction lacks a record, or the offsets that fence it.");
    }
    Transition.of(state, Move.COMMIT);
    runOrBreak(commit);
    List<T> committed = List.copyOf(members);
    members.clear();
    open = false;
    move(Move.COMMIT);
    return committed;
  }

  /** Notes that the producer has aborted what it had open, or has been closed. */
  public void aborted() {
    if (open) {
      open = false;
      giveUp();
      clearIfEmpty();
    }
  }

  /**
   * Takes a task out that is being closed.
   *
   * @return whether it was a member, whose work since the last commit is then lost
   */
  public boolean leave(T task) {
    if (!members.remove(task)) {
      return false;
    }
    if (open) {
      giveUp(); // Its records cannot be taken out of the transaction.
    }
    if (members.isEmpty()) {
      inBundle.clear();
      clearIfEmpty();
    } else {
      closeBundle(task);
    }
    return true;
  }

  /** Notes that a record did not reach Kafka. Any thread may call this. */
  public void sendFailed() {
    sendFailed = true;
  }

  /** Returns whether a record of the last transaction that began is known to have failed. */
  public boolean hasFailedSend() {
    return sendFailed;
  }

  private void runOrBreak(Runnable call) {
    try {
      call.run();
    } catch (RuntimeException | Error e) {
      giveUp();
      throw e;
    }
  }

  private TasksLostException refusal(String why) {
    giveUp();
    return new TasksLostException(why, null);
  }

  private void giveUp() {
    if (state != State.BROKEN) {
      move(Move.BREAK);
    }
  }

  private void clearIfEmpty() {
    if (members.isEmpty() && !open) {
      move(Move.CLEAR);
    }
  }

  private void move(Move move) {
    Transition transition = Transition.of(state, move);
    state = transition.to();
    listener.accept(transition);
  }
}
