package dev.millrace.internal.flow;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether the read of one partition waits for other inputs, and whether they wait for it.
 * Both apply only while it is <em>behind</em>: it has a backlog that it has not worked off within a
 * few seconds. So a partition that is idle, or that keeps up, neither waits nor holds another.
 */
public final class PartitionAlignment extends AlignedSource {
  private static final long BEHIND_MILLIS = 3000;

  /** Others stop waiting for a backlog that gives no record, as one in an open transaction does. */
  private static final long STARVED_MILLIS = 5000;

  /** An element costs about this much in state, beyond its own bytes. */
  private static final int RECORD_BYTES = 64;

  private static final long LONG_AGO = Long.MIN_VALUE / 2;

  private final TaskFlow task;
  private final String name;

  /** This is null if the read is aligned with nothing. */
  private final @Nullable ReadAhead readAhead;

  private final long grainBytes;
  private long unmeasuredBytes;
  private long watermark = Long.MAX_VALUE;
  private boolean followsClock;
  private boolean behind;

  /** The partition ended here at {@link #endSeenMillis}. */
  private long end;

  private long endSeenMillis = LONG_AGO;

  /** All that the partition had at this time has been read. */
  private long caughtUpMillis = LONG_AGO;

  private long activeMillis;
  private boolean readInBundle;
  private boolean pausedInBundle;
  private boolean pausedSinceRecord;

  PartitionAlignment(TaskFlow task, String name, @Nullable ReadAhead readAhead) {
    this.task = task;
    this.name = name;
    this.readAhead = readAhead;
    grainBytes = readAhead == null ? Long.MAX_VALUE : readAhead.grainBytes();
    activeMillis = task.millis();
  }

  /** Notes a record that lies before the read's start. */
  public void skip() {
    readInBundle = true;
    pausedSinceRecord = false;
  }

  /** Counts a record that has been read, and returns whether it is time to {@link #measure}. */
  public boolean count(int bytes) {
    skip();
    unmeasuredBytes += bytes + RECORD_BYTES;
    return unmeasuredBytes >= grainBytes;
  }

  /**
   * Returns whether the lack of records is due to a pause. A policy that goes by the time since the
   * last record would then take the partition for idle, and must not be asked.
   */
  public boolean isQuietByPause() {
    return pausedSinceRecord && !readInBundle;
  }

  /**
   * Notes where the read is.
   *
   * @param backlog the count of offsets after the position, or a negative one if that is not known
   */
  public void measure(long newWatermark, long position, long backlog) {
    if (readAhead == null) {
      return;
    }
    long now = task.millis();
    watermark = newWatermark;
    if (!isQuietByPause()) {
      followsClock = ReadAhead.followsClock(watermark, now);
    }
    if (backlog == 0 || (backlog > 0 && position >= end)) {
      caughtUpMillis = backlog == 0 ? now : endSeenMillis;
      end = position + backlog;
      endSeenMillis = now;
    }
    behind = now - caughtUpMillis > BEHIND_MILLIS && !followsClock;
    if (readInBundle || pausedInBundle) {
      activeMillis = now;
    }
    if (behind) {
      readAhead.add(watermark, unmeasuredBytes);
    }
    unmeasuredBytes = 0;
    task.publish();
  }

  /** Call it after the bundle's last {@link #measure}. */
  public void endBundle() {
    readInBundle = false;
    pausedInBundle = false;
  }

  /** Returns whether the partition should not be fetched for now. */
  public boolean mustWait() {
    boolean waits = behind && readAhead != null && readAhead.isTooFar(watermark);
    if (waits) {
      notePause();
    }
    return waits;
  }

  @Override
  long behindAt() {
    return behind && task.millis() - activeMillis < STARVED_MILLIS ? watermark : Long.MAX_VALUE;
  }

  @Override
  void notePause() {
    pausedInBundle = true;
    pausedSinceRecord = true;
  }

  @Override
  Optional<String> pause() {
    return readAhead != null && mustWait()
        ? Optional.of(readAhead.describePause(name))
        : Optional.empty();
  }
}
