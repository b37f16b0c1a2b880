package dev.millrace.upgrade;

import dev.millrace.MillraceResult;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.WithTimestamps;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.transforms.windowing.WindowFn;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Elements of several windows that wait together, when their step's views change. */
class WaitingWindowsTest {
  private static final FixedWindows DAYS = FixedWindows.of(Duration.standardDays(1));

  private @TempDir Path directory;

  @Test
  void eachWaitsForItsOwnWindowOfAViewThatIsAdded() {
    try (Releases app = new Releases(directory)) {
      String global = app.topics.create("global", 1);
      String daily = app.topics.create("daily", 1);
      app.topics.produce(List.of(onDay(0, app.input, "a"), onDay(1, app.input, "b")));
      MillraceResult first =
          app.start(p -> join(app, p, List.of(view(app, p, "All", global, new GlobalWindows()))));
      app.awaitProgress(tasks -> tasks.stream().anyMatch(task -> !task.waiting().isEmpty()));
      first.cancel();

      app.topics.produce(List.of(onDay(0, global, "always"), onDay(0, daily, "monday")));
      app.start(
          p ->
              join(
                  app,
                  p,
                  List.of(
                      view(app, p, "All", global, new GlobalWindows()),
                      view(app, p, "Day", daily, DAYS))));
      app.expect("a [always] [monday]");
      app.topics.produce(List.of(onDay(1, daily, "tuesday")));

      app.expect("b [always] [tuesday]");
    }
  }

  /** The day is in the key, and becomes the timestamp. It lies ahead of every watermark. */
  private static ProducerRecord<String, String> onDay(int day, String topic, String value) {
    return new ProducerRecord<>(topic, 0, Integer.toString(day), value);
  }

  private static PCollectionView<List<String>> view(
      Releases app, Pipeline pipeline, String name, String topic, WindowFn<Object, ?> windows) {
    return app.read(pipeline, "Read" + name, topic)
        .apply("Date" + name, WithTimestamps.of(WaitingWindowsTest::date))
        .apply("Values" + name, Values.create())
        .apply(
            "Window" + name,
            Window.<String>into(windows)
                .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
                .withAllowedLateness(Duration.ZERO)
                .discardingFiredPanes())
        .apply(name, View.asList());
  }

  private static Instant date(KV<String, String> record) {
    return Instant.parse("2200-01-01T12:00Z")
        .plus(Duration.standardDays(Long.parseLong(record.getKey())));
  }

  private static void join(
      Releases app, Pipeline pipeline, List<PCollectionView<List<String>>> views) {
    app.write(
        app.read(pipeline)
            .apply("Date", WithTimestamps.of(WaitingWindowsTest::date))
            .apply(Window.into(DAYS))
            .apply("Join", ParDo.of(new Join(views)).withSideInputs(views)));
  }

  private static final class Join extends DoFn<KV<String, String>, String> {
    private final List<PCollectionView<List<String>>> views;

    Join(List<PCollectionView<List<String>>> views) {
      this.views = views;
    }

    @ProcessElement
    public void join(ProcessContext context) {
      List<String> words = new ArrayList<>(List.of(context.element().getValue()));
      views.forEach(view -> words.add(List.copyOf(context.sideInput(view)).toString()));
      context.output(String.join(" ", words));
    }
  }
}
