package dev.millrace.internal.pardo;

import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.splittabledofn.SplitResult;
import org.jspecify.annotations.Nullable;

/**
 * Lets a BoundedSource be checkpointed. Its reader refuses to split at the record that it has just
 * returned, which is what a checkpoint asks for, so this asks for points further on.
 */
final class SourceTracker extends RestrictionTracker<Object, Object> {
  private static final double[] FRACTIONS = {0, 1e-9, 1e-7, 1e-5, 1e-3, 1e-2, 1e-1};

  /** A source that cannot split at all is asked after every output. */
  private static final long RETRY_NANOS = 100_000_000;

  private final RestrictionTracker<Object, Object> tracker;
  private long retryAt = System.nanoTime();

  SourceTracker(RestrictionTracker<Object, Object> tracker) {
    this.tracker = tracker;
  }

  @Override
  public boolean tryClaim(Object position) {
    return tracker.tryClaim(position);
  }

  @Override
  public Object currentRestriction() {
    return tracker.currentRestriction();
  }

  @Override
  public @Nullable SplitResult<Object> trySplit(double fractionOfRemainder) {
    if (System.nanoTime() - retryAt < 0) {
      return null;
    }
    for (double fraction : FRACTIONS) {
      SplitResult<Object> split = tracker.trySplit(Math.max(fraction, fractionOfRemainder));
      if (split != null) {
        return split;
      }
    }
    retryAt = System.nanoTime() + RETRY_NANOS;
    return null;
  }

  @Override
  public void checkDone() {
    tracker.checkDone();
  }

  @Override
  public IsBounded isBounded() {
    return tracker.isBounded();
  }
}
