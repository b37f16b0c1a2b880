package dev.millrace.flow;

import static dev.millrace.flow.Backfills.inWindows;

import dev.millrace.lifecycle.App;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;

/** The two jobs that need flow control, on an application's broker. */
record PacedJobs(App app) {
  /** Each record that is read becomes an element of this size in the shuffle. */
  static final int SHUFFLED_BYTES = 4000;

  /** Fills a topic with this many records in each partition. */
  void load(String topic, int count) {
    app.topics().produce(Backfills.history(topic, count, 100)::iterator);
  }

  /** Reads the application's input, shuffles it, and writes what the slow step has passed. */
  void shuffle(Pipeline pipeline, Pace read, Pace slow) {
    Backfills.write(
        read(pipeline, "Read", app.input(), read)
            .apply("Grow", ParDo.of(new Backfills.Resize(SHUFFLED_BYTES)))
            .apply("Move", Redistribute.byKey())
            .apply("Work", slow.step())
            .apply("Shrink", ParDo.of(new Backfills.Resize(0))),
        app.servers(),
        app.output());
  }

  /** Joins two topics in windows. */
  PCollection<KV<String, String>> join(
      Pipeline pipeline, String fastTopic, Pace fast, String slowTopic, Pace slow) {
    return Backfills.join(
        inWindows(read(pipeline, "Fast", fastTopic, fast)),
        inWindows(read(pipeline, "Slow", slowTopic, slow)));
  }

  private PCollection<KV<String, String>> read(
      Pipeline pipeline, String name, String topic, Pace pace) {
    return Backfills.read(pipeline, name, app.servers(), topic, Integer.MAX_VALUE)
        .apply(name + " pace", pace.step());
  }
}
