package dev.millrace.internal.store;

import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;

/** One step of a model test, which gives the three numbers their meaning. */
public record Move(int action, int x, int y) {
  /** Runs of moves, with actions from 0 to 99 and arguments from 0 to 999. */
  public static Arbitrary<List<Move>> runs(int length) {
    return Combinators.combine(below(100), below(1000), below(1000))
        .as(Move::new)
        .withoutEdgeCases()
        .list()
        .ofSize(length);
  }

  private static Arbitrary<Integer> below(int bound) {
    return Arbitraries.integers()
        .between(0, bound - 1)
        .withDistribution(net.jqwik.api.RandomDistribution.uniform());
  }
}
