package dev.millrace.internal.status;

import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Tells how far a long piece of work is, such as a rescale or a restore. The status page shows it
 * until it is closed. Any thread may call it.
 */
public final class WorkProgress implements AutoCloseable {
  /**
   * Describes the work at one moment.
   *
   * @param total how many units there are in all, or 0 while that is not known
   * @param secondsLeft an estimate from the pace so far, if there has been any progress
   * @param idleSeconds how long it has been since the last progress
   */
  public record Report(
      String what,
      String unit,
      long done,
      long total,
      @Nullable Long secondsLeft,
      long idleSeconds) {}

  private final String what;
  private final String unit;
  private final LongSupplier millis;
  private final long startedAt;
  private long movedAt;
  private long done;
  private long total;
  private volatile boolean closed;

  WorkProgress(String what, String unit, LongSupplier millis) {
    this.what = what;
    this.unit = unit;
    this.millis = millis;
    this.startedAt = millis.getAsLong();
    this.movedAt = startedAt;
  }

  /** Says how many units are done, and how many there are in all. A total of 0 is unknown. */
  public synchronized void update(long doneNow, long totalNow) {
    if (doneNow != done) {
      movedAt = millis.getAsLong();
    }
    done = doneNow;
    total = totalNow;
  }

  synchronized Report report() {
    long now = millis.getAsLong();
    Long left =
        done > 0 && total >= done
            ? Long.valueOf((long) Math.ceil((now - startedAt) / 1000.0 * (total - done) / done))
            : null;
    return new Report(what, unit, done, total, left, (now - movedAt) / 1000);
  }

  boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
  }
}
