package dev.millrace.faults;

import dev.millrace.testing.support.Topics;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** A {@link Load} with its input in place, on the shared broker. */
final class LoadRun {
  private static final Duration PATIENCE = Duration.ofMinutes(10);

  final Site site;
  private final Load load;
  private final long timestamp = System.currentTimeMillis();

  LoadRun(Load load, Path directory) throws IOException {
    this.load = load;
    site = Site.create(Topics.shared(), directory, "load");
    send(load.records);
  }

  /** Sends the numbers below this one. They share a timestamp, and so their windows. */
  void send(int records) {
    site.topics()
        .produce(
            IntStream.range(0, records)
                .mapToObj(n -> new ProducerRecord<>(site.input(), n % 2, timestamp, "", "" + n))
                .toList());
  }

  void start(Worker worker, String... options) throws IOException {
    worker.start(site, load.name(), Sabotage.NONE, "state", List.of(options));
  }

  /** Runs it to the end of its input, and returns the {@link Worker#outcome}. */
  String finish(Worker worker, String... options) throws Exception {
    start(
        worker, Stream.concat(Stream.of("--stopAtEnd"), Stream.of(options)).toArray(String[]::new));
    await(worker, () -> worker.outcome().isPresent());
    return worker.outcome().orElseThrow();
  }

  static void await(Worker worker, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        throw new AssertionError("Still waiting after " + PATIENCE + ":\n" + worker.jvm().log());
      }
      Thread.sleep(100);
    }
  }

  List<String> output() {
    return site.topics().readAll(site.output()).stream().map(ConsumerRecord::value).toList();
  }
}
