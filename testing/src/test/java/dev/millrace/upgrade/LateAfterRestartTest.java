package dev.millrace.upgrade;

import dev.millrace.MillraceResult;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.ToString;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LateAfterRestartTest {
  @Test
  void eachLateElementOfTheFirstBundleFiresItsOwnPane(@TempDir Path stateDir) {
    try (Releases app = new Releases(stateDir)) {
      ProducerRecord<String, String> record = new ProducerRecord<>(app.input, 0, 1000L, "a", "");
      app.topics.produce(List.of(record));
      MillraceResult first = app.start(counting(app));
      app.expect("a,1");
      first.cancel();

      app.topics.produce(Collections.nCopies(3, record));
      app.start(counting(app));

      app.expect("a,1", "a,1", "a,1");
    }
  }

  /** The watermark of an idle partition follows the clock, so the window soon ends. */
  private static Consumer<Pipeline> counting(Releases app) {
    return pipeline ->
        app.write(
            pipeline
                .apply(
                    "Read", app.reading(app.input).withCreateTime(Duration.ZERO).withoutMetadata())
                .apply(
                    Window.<KV<String, String>>into(FixedWindows.of(Duration.standardMinutes(1)))
                        .triggering(
                            AfterWatermark.pastEndOfWindow()
                                .withLateFirings(AfterPane.elementCountAtLeast(1)))
                        .withAllowedLateness(Duration.standardDays(100_000))
                        .discardingFiredPanes())
                .apply(Count.perKey())
                .apply(ToString.kvs()));
  }
}
