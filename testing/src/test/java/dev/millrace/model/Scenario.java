package dev.millrace.model;

import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;

/**
 * A generated stream, and the branches of a pipeline on it. Each event is one element, so the model
 * fixes every pane of a branch's first grouping.
 */
record Scenario(List<Move> moves, List<Branch> branches) {
  /** Later than every window of a scenario expires. */
  static final long AFTER_ALL_WINDOWS = 100_000;

  /** The watermark rises by no more than this until it has passed the end of every window. */
  static final int LONGEST_STEP = 30;

  /** One event. An element's time is the watermark plus the amount. */
  record Move(Kind kind, String key, int amount) {}

  enum Kind {
    ELEMENT,
    WATERMARK,
    CLOCK
  }

  static Arbitrary<Scenario> withBranches(Arbitrary<Branch> branch, int count) {
    Arbitrary<Kind> kinds =
        Arbitraries.frequency(
            Tuple.of(6, Kind.ELEMENT), Tuple.of(3, Kind.WATERMARK), Tuple.of(1, Kind.CLOCK));
    // Windows are multiples of five long, so these meet their bounds and miss them by one.
    Arbitrary<Integer> amounts = Arbitraries.of(-25, -11, -10, -4, -1, 0, 1, 4, 5, 9, 10, 21);
    Arbitrary<Move> move =
        Combinators.combine(kinds, Arbitraries.of("a", "b"), amounts).as(Move::new);
    return Combinators.combine(move.list().ofSize(30), branch.list().ofSize(count))
        .as(Scenario::new);
  }

  /** The events, up to a watermark that has passed all windows but the global one. */
  Script script() {
    long watermark = 100;
    long value = 0;
    Script script = new Script().watermark(watermark);
    for (Move move : moves) {
      int step = Math.max(1, Math.abs(move.amount) / 2);
      switch (move.kind) {
        case ELEMENT -> script.add(move.key, value++, watermark + move.amount);
        case WATERMARK -> {
          watermark += step;
          script.watermark(watermark);
        }
        case CLOCK -> script.clock(step);
      }
    }
    script.watermark(watermark + LONGEST_STEP).watermark(watermark + 2 * LONGEST_STEP);
    // The timer of a window that was merged into another stays until the clock reaches it.
    return script.watermark(AFTER_ALL_WINDOWS).clock(10);
  }

  /** Applies each branch to the stream. */
  List<Seen<?>> applyTo(PCollection<KV<String, Long>> stream) {
    List<Seen<?>> outputs = new ArrayList<>();
    for (Branch branch : branches) {
      outputs.add(Seen.of(stream.apply("Branch" + outputs.size(), branch.transform())));
    }
    return outputs;
  }
}
