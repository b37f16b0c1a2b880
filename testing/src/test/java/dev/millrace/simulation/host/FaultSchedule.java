package dev.millrace.simulation.host;

import dev.millrace.internal.transaction.Transition;
import dev.millrace.internal.transaction.Transition.Move;
import dev.millrace.internal.transaction.Transition.State;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * Picks the faults of one run. Every so many moves of any transaction it arms one, which then
 * happens at the next point where it can.
 */
public final class FaultSchedule {
  /** These moves come about once in a run or less, and would otherwise never see a crash. */
  private static final Set<Transition> RARE =
      Set.of(
          new Transition(State.WORKING, Move.BREAK, State.BROKEN),
          new Transition(State.WORKING, Move.CLEAR, State.IDLE),
          new Transition(State.SEALED, Move.CLEAR, State.IDLE),
          new Transition(State.READY, Move.CLEAR, State.IDLE));

  private static final int ODDS_OF_A_CRASH_AT_A_RARE_MOVE = 2;

  private static final int ODDS_OF_A_CRASH_AT_A_COMMON_MOVE = 30;

  private final Environment environment;
  private final int meanMovesBetween;
  private final Set<Fault> armed = EnumSet.noneOf(Fault.class);
  private final Set<Fault> happened = EnumSet.noneOf(Fault.class);
  private final Map<Transition, Integer> seen = new HashMap<>();
  private final Set<Transition> crashedAt = new HashSet<>();
  private int left;

  /** No fault happens after this many, so that every run can finish. */
  public FaultSchedule(Environment environment, int count, int meanMovesBetween) {
    this.environment = environment;
    this.meanMovesBetween = meanMovesBetween;
    left = count;
  }

  /** Counts a move, and returns whether the process is killed there. */
  boolean crashesAt(Transition move) {
    if (environment.oneIn(meanMovesBetween)) {
      armed.add(Fault.values()[environment.random().nextInt(Fault.values().length)]);
    }
    int odds =
        RARE.contains(move) ? ODDS_OF_A_CRASH_AT_A_RARE_MOVE : ODDS_OF_A_CRASH_AT_A_COMMON_MOVE;
    if (environment.oneIn(odds * seen.merge(move, 1, Integer::sum))) {
      armed.add(Fault.CRASH);
    }
    if (!happens(Fault.CRASH, "")) {
      return false;
    }
    crashedAt.add(move);
    return true;
  }

  void arm(Fault fault) {
    armed.add(fault);
  }

  /** Returns whether the fault happens here and now. */
  boolean happens(Fault fault, Object where) {
    if (left == 0 || !armed.remove(fault)) {
      return false;
    }
    left--;
    happened.add(fault);
    environment.trace(where, fault);
    return true;
  }

  boolean isOver() {
    return left == 0;
  }

  /** Lets no more faults happen. */
  public void stop() {
    left = 0;
  }

  public Set<Fault> happened() {
    return happened;
  }

  public Set<Transition> crashedAt() {
    return crashedAt;
  }
}
