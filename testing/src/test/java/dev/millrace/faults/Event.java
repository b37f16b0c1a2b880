package dev.millrace.faults;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** One input of the harness. Times rise with the id, and are out of order by less than a second. */
record Event(int id, String key, long amount, long time) {
  static final long DISORDER_MILLIS = 1000;
  private static final long STEP_MILLIS = 100;
  private static final int KEYS = 8;

  static List<Event> generate(Random random, int count) {
    return IntStream.range(0, count)
        .mapToObj(
            id ->
                new Event(
                    id,
                    "k" + random.nextInt(KEYS),
                    1 + random.nextInt(1_000_000),
                    id * STEP_MILLIS + random.nextLong(DISORDER_MILLIS)))
        .toList();
  }

  static Event parse(String line) {
    String[] parts = line.split(",", -1);
    return new Event(
        Integer.parseInt(parts[0]), parts[1], Long.parseLong(parts[2]), Long.parseLong(parts[3]));
  }

  String line() {
    return id + "," + key + "," + amount + "," + time;
  }
}
