package dev.millrace.examples.support;

import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows a running pipeline step by step: what goes into its topics, and what comes out. */
public final class Demo {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final LocalDate yesterday = LocalDate.now(ZoneOffset.UTC).minusDays(1);
  private final Workspace workspace;
  private final TextClient client;
  private final PrintWriter out;

  /** Shows the results in {@code output}, a topic of one partition. */
  public Demo(Workspace workspace, String output, PrintWriter out) {
    this.workspace = workspace;
    this.client = workspace.client(output);
    this.out = out;
  }

  /** Starts a step with its heading. */
  public void say(String heading) {
    out.printf("%n%s%n", heading);
  }

  /** Writes a record that is stamped now. A null value is a tombstone. */
  public void send(String topic, String key, @Nullable String value) {
    Cluster.await(client.send(topic, Instant.now(), key, value));
    out.printf("  in   %s: %s%n", key, value);
  }

  /** Writes a record that is stamped yesterday, at a UTC time such as 09:30. */
  public void send(String topic, String time, String key, String value) {
    Instant stamp = yesterday.atTime(LocalTime.parse(time)).toInstant(ZoneOffset.UTC);
    Cluster.await(client.send(topic, stamp, key, value));
    out.printf("  in   %s: %s at %s%n", key, value, time);
  }

  /** Waits for so many results, and prints them in the order of their text. */
  public List<String> show(int results) {
    List<String> lines = new ArrayList<>();
    long start = System.nanoTime();
    while (lines.size() < results) {
      workspace.checkRunning();
      if (System.nanoTime() - start > PATIENCE.toNanos()) {
        throw new IllegalStateException("Expected " + results + " results, but got " + lines);
      }
      lines.addAll(client.poll());
    }
    lines.stream().sorted().forEach(line -> out.println("  out  " + line));
    return lines;
  }
}
