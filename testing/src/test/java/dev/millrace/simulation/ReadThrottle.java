package dev.millrace.simulation;

import dev.millrace.simulation.kafka.PartitionLog;
import java.util.List;

/** Lets consumers have only so many bytes a second of some partitions, as a slow step would. */
final class ReadThrottle {
  private static final int LONGEST_STEP_MILLIS = 50;

  private final List<PartitionLog> logs;
  private final long[] offsets;
  private final long[] credits;
  private final long bytesPerMilli;
  private long lastMillis;

  ReadThrottle(List<PartitionLog> logs, long bytesPerMilli) {
    this.logs = logs;
    this.bytesPerMilli = bytesPerMilli;
    offsets = new long[logs.size()];
    credits = new long[logs.size()];
    logs.forEach(log -> log.serveBefore(0));
  }

  void advanceTo(long nowMillis) {
    long earned = bytesPerMilli * Math.min(LONGEST_STEP_MILLIS, nowMillis - lastMillis);
    lastMillis = nowMillis;
    for (int each = 0; each < offsets.length; each++) {
      PartitionLog log = logs.get(each);
      credits[each] = Math.min(credits[each], 0) + earned;
      while (credits[each] >= 0 && offsets[each] < log.stableEnd()) {
        credits[each] -= log.bytesAt(offsets[each]++);
      }
      log.serveBefore(offsets[each]);
    }
  }
}
