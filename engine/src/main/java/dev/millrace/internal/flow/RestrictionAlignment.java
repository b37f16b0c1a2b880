package dev.millrace.internal.flow;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which restrictions of a splittable source wait for other inputs, and for which of them
 * the others wait. Such a source tells no backlog. So a restriction counts as behind while each
 * call has output and leaves more to do at once, and others wait for it while its watermark moves.
 */
public final class RestrictionAlignment extends AlignedSource {
  private static final long STUCK_MILLIS = 10_000;

  /** Outputs are not encoded where they are counted, so each is taken to be this large. */
  private static final int OUTPUT_BYTES = 128;

  private static final class Behind {
    long watermark;
    long movedMillis = Long.MIN_VALUE / 2;
  }

  private final TaskFlow task;
  private final String name;

  /** This is null if the source is aligned with nothing. */
  private final @Nullable ReadAhead readAhead;

  private final Map<Long, Behind> behind = new HashMap<>();

  RestrictionAlignment(TaskFlow task, String name, @Nullable ReadAhead readAhead) {
    this.task = task;
    this.name = name;
    this.readAhead = readAhead;
  }

  /** Notes a call after which the restriction can go on at once, and its watermark on each side. */
  public void goesOn(long id, long outputs, long before, long after) {
    long now = task.millis();
    if (readAhead == null || outputs == 0 || ReadAhead.followsClock(after, now)) {
      rests(id);
      return;
    }
    Behind restriction = behind.computeIfAbsent(id, unused -> new Behind());
    restriction.watermark = after;
    if (after > before) {
      restriction.movedMillis = now;
    }
    task.publish();
    readAhead.add(after, outputs * OUTPUT_BYTES);
  }

  /** Notes that a restriction has ended, or has nothing to do for now. */
  public void rests(long id) {
    behind.remove(id);
  }

  /** Notes that restrictions wait for a view, which an input that waits for them may be feeding. */
  public void allRest() {
    behind.clear();
  }

  /** Returns whether the restriction's next call should be put off. */
  public boolean mustWait(long id) {
    Behind restriction = behind.get(id);
    if (restriction == null || readAhead == null || !readAhead.isTooFar(restriction.watermark)) {
      return false;
    }
    restriction.movedMillis = task.millis();
    return true;
  }

  @Override
  long behindAt() {
    long now = task.millis();
    return behind.values().stream()
        .filter(restriction -> now - restriction.movedMillis < STUCK_MILLIS)
        .mapToLong(restriction -> restriction.watermark)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  @Override
  void notePause() {
    // Back-pressure can come again and again, so it must not excuse a watermark that stands still.
  }

  @Override
  Optional<String> pause() {
    ReadAhead ahead = readAhead;
    return ahead != null
            && behind.values().stream().anyMatch(each -> ahead.isTooFar(each.watermark))
        ? Optional.of(ahead.describePause(name))
        : Optional.empty();
  }
}
