package dev.millrace.joins;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** A record of the topic {@code left}, {@code right} or {@code table}. */
public record Event(String topic, @Nullable String key, @Nullable String value, long time) {
  /** No record is behind an earlier one by this much. */
  public static final long DISORDER = 40;

  /**
   * Returns records with a few null keys and values, one busy key, and equal timestamps. The times
   * of a table's records rise, as those of a changelog do.
   */
  public static List<Event> random(SplittableRandom random, int count, long start) {
    List<Event> events = new ArrayList<>();
    long now = start;
    for (int i = 0; i < count; i++) {
      now += random.nextInt(30) == 0 ? random.nextInt(400) : random.nextInt(4);
      String topic = List.of("left", "left", "right", "table").get(random.nextInt(4));
      String key = random.nextBoolean() ? "busy" : "k" + random.nextInt(12);
      boolean table = topic.equals("table");
      events.add(
          new Event(
              topic,
              random.nextInt(25) == 0 ? null : key,
              random.nextInt(table ? 4 : 25) == 0 ? null : topic.substring(0, 1) + i,
              table ? now : now - random.nextLong(DISORDER)));
    }
    return events;
  }
}
