package dev.millrace.examples.watch;

import dev.millrace.examples.support.TextClient;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;

/** Makes up 1,000 clicks a second. One in 200 is a minute old, and so too late for its window. */
final class Clicks {
  private static final int PER_SECOND = 1000;
  private static final List<String> PAGES =
      List.of("/home", "/home", "/home", "/shoes", "/shoes", "/basket");

  private final Random random = new Random();
  private final TextClient client;
  private final String topic;
  private Instant last = Instant.now();

  Clicks(TextClient client, String topic) {
    this.client = client;
    this.topic = topic;
  }

  /** Writes the clicks that are due, but no more than a second's worth after a pause. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void sendDue() {
    Instant now = Instant.now();
    long due = Math.min(PER_SECOND, Duration.between(last, now).toMillis() * PER_SECOND / 1000);
    last = now;
    for (long i = 0; i < due; i++) {
      Instant time = random.nextInt(200) == 0 ? now.minusSeconds(60) : now;
      // A click that is lost is as good as one that was never made up.
      client.send(
          topic, time, "user-" + random.nextInt(1000), PAGES.get(random.nextInt(PAGES.size())));
    }
  }
}
