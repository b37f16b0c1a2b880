package dev.millrace.testing.internal.driver;

import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;
import org.joda.time.Duration;

/** Processing time that moves only when a test says so. */
public final class ManualClock implements InstantSource {
  private final AtomicLong millis;

  public ManualClock(long startMillis) {
    millis = new AtomicLong(startMillis);
  }

  public void advance(Duration duration) {
    millis.addAndGet(duration.getMillis());
  }

  @Override
  public java.time.Instant instant() {
    return java.time.Instant.ofEpochMilli(millis.get());
  }
}
