package dev.millrace.internal.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.store.LoggedStore;
import dev.millrace.internal.store.Move;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import org.apache.beam.runners.core.InMemoryStateInternals;
import org.apache.beam.sdk.state.State;
import org.apache.beam.sdk.state.WatermarkHoldState;
import org.joda.time.Instant;

class KeyedStateModelTest {
  private static final int KEYS = 3;
  private static final int NAMESPACES = 4;

  @Provide
  Arbitrary<List<Move>> moves() {
    return Move.runs(200);
  }

  @Property(tries = 5, seed = "1", shrinking = ShrinkingMode.OFF)
  void eachKindAgreesWithBeamsInMemoryStateAcrossReopens(@ForAll("moves") List<Move> moves) {
    for (StateKind kind : StateKind.values()) {
      try (TaskState task = new TaskState(LoggedStore.TINY_HEAP)) {
        Run run = new Run(task);
        moves.forEach(move -> run.make(kind, move));
        run.finish(List.of(kind));
      }
    }
  }

  @Property(tries = 10, seed = "2", shrinking = ShrinkingMode.OFF)
  void kindsThatShareAStoreLeaveEachOtherAlone(@ForAll("moves") List<Move> moves) {
    List<StateKind> kinds = List.of(StateKind.values());
    try (TaskState task = new TaskState(LoggedStore.AMPLE_HEAP)) {
      Run run = new Run(task);
      moves.forEach(move -> run.make(kinds.get((move.x() + move.y()) % kinds.size()), move));
      run.finish(kinds);
    }
  }

  private static final class Run {
    private final TaskState task;
    private final Map<String, InMemoryStateInternals<String>> model = new HashMap<>();
    private final Set<WatermarkHoldState> holds =
        Collections.newSetFromMap(new IdentityHashMap<>());

    Run(TaskState task) {
      this.task = task;
    }

    private State actual(StateKind kind, int cell) {
      return kind.in(task.of(TaskState.text(cell % KEYS)), TaskState.namespace(cell / KEYS));
    }

    private State expected(StateKind kind, int cell) {
      return kind.in(
          model.computeIfAbsent(TaskState.text(cell % KEYS), InMemoryStateInternals::forKey),
          TaskState.namespace(cell / KEYS));
    }

    void make(StateKind kind, Move move) {
      // Half of the moves go to one cell, so that it grows past a page and a block.
      int cell = move.y() < 500 ? 1 : move.y() / 10 % (KEYS * NAMESPACES);
      State actual = actual(kind, cell);
      State expected = expected(kind, cell);
      if (expected instanceof WatermarkHoldState hold) {
        holds.add(hold);
      }
      if (move.action() < 85) {
        for (int i = 0; i < (move.action() < 10 ? 60 : 1); i++) {
          assertThat(kind.change(actual, move.x() + i, move.y() + i))
              .isEqualTo(kind.change(expected, move.x() + i, move.y() + i));
        }
      } else if (move.action() < 91) {
        actual.clear();
        expected.clear();
      } else if (move.action() < 98) {
        task.endBundle();
      } else {
        task.reopen(move.x() % 2 == 0);
      }
      compare(kind, cell, move.x() + move.y() % 2);
    }

    private void compare(StateKind kind, int cell, int x) {
      assertThat(kind.look(actual(kind, cell), x))
          .as("%s in cell %d", kind, cell)
          .isEqualTo(kind.look(expected(kind, cell), x));
      assertThat(task.holds.least())
          .isEqualTo(
              holds.stream()
                  .map(WatermarkHoldState::read)
                  .filter(Objects::nonNull)
                  .mapToLong(Instant::getMillis)
                  .min()
                  .orElse(Long.MAX_VALUE));
    }

    /** Compares every cell after a reopen, and finds no row left once all are cleared. */
    void finish(List<StateKind> kinds) {
      task.reopen(false);
      for (StateKind kind : kinds) {
        for (int cell = 0; cell < KEYS * NAMESPACES; cell++) {
          compare(kind, cell, cell);
          actual(kind, cell).clear();
          expected(kind, cell).clear();
        }
      }
      task.endBundle();
      assertThat(task.store.tablesInUse()).isEmpty();
    }
  }
}
