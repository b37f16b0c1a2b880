package dev.millrace.internal.flow;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Counts bytes by the mark, an offset or a watermark, that another task must reach to settle them.
 */
final class PendingBytes {
  private final long grainBytes;
  private final NavigableMap<Long, Long> byMark = new TreeMap<>();

  /** A count below the grain moves up to the next mark that is added, which bounds the heap. */
  PendingBytes(long grainBytes) {
    this.grainBytes = grainBytes;
  }

  void add(long mark, long bytes) {
    Map.Entry<Long, Long> before = byMark.lowerEntry(mark);
    long moved = 0;
    if (before != null && before.getValue() < grainBytes) {
      byMark.remove(before.getKey());
      moved = before.getValue();
    }
    byMark.merge(mark, bytes + moved, Long::sum);
  }

  /** Removes and returns the bytes of all marks up to and including this one. */
  long removeThrough(long mark) {
    long bytes = 0;
    while (!byMark.isEmpty() && byMark.firstKey() <= mark) {
      bytes += byMark.pollFirstEntry().getValue();
    }
    return bytes;
  }
}
