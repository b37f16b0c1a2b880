package dev.millrace.internal.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class BundleSizeTest {
  private static final long BACKLOG = 1_000_000;

  private final BundleSize size = new BundleSize();

  /** Runs bundles under a backlog, and returns the longest finish. */
  private long run(int bundles, LongUnaryOperator millisFor) {
    long longest = 0;
    for (int i = 0; i < bundles; i++) {
      long taken = Math.min(BACKLOG, size.units());
      longest = Math.max(longest, millisFor.applyAsLong(taken));
      size.finished(taken, millisFor.applyAsLong(taken));
    }
    return longest;
  }

  @Test
  void aFinishThatCostsNothingSoonLimitsNothing() {
    run(6, units -> 0);

    assertThat(size.units()).isGreaterThan(BACKLOG);
  }

  @Test
  void aFinishThatPaysForEachElementNeverTakesMuchOverASecond() {
    assertThat(run(20, units -> units * 5)).isEqualTo(1000);
    assertThat(size.units()).isEqualTo(200);
  }

  @Test
  void aFinishThatIsSlowWhateverItsSizeGetsLargeBundles() {
    run(10, units -> 10_000);

    assertThat(size.units()).isGreaterThan(BACKLOG);
  }

  @Test
  void bundlesGrowAgainAfterEveryFinishHasBecomeSlow() {
    run(10, units -> 1);
    run(20, units -> 10_000);

    assertThat(size.units()).isGreaterThan(BACKLOG);
  }

  @Test
  void aQuietSpellDoesNotShrinkBundles() {
    run(10, units -> 1);
    size.finished(1, 1);
    size.finished(0, 5000);

    assertThat(size.units()).isGreaterThan(BACKLOG);
  }
}
