package dev.millrace.views;

import static dev.millrace.views.Lookups.OFFLINE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.views.SnapshotsTest.Firing;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;

/** Versions of a view that come faster than the clock ticks. */
class BurstsTest {
  private final Pipeline pipeline = Lookups.pipeline();

  @Test
  void versionsWithinOneMillisecondAreKeptApartWithoutWaitingForTheNext() {
    PCollection<KV<String, String>> versions =
        Lookups.read(pipeline, OFFLINE, "side").apply(Firing.BY_CLOCK.window());
    PCollectionView<Map<String, String>> map = versions.apply(View.asMap());
    PCollectionView<String> one = versions.apply(Values.create()).apply(View.asSingleton());
    try (Driven run = new Driven(pipeline)) {
      run.send("side", "key", "one", 0);
      run.send("side", "key", "two", 0);
      run.send("side", "key", "three", 0);

      run.driver.advanceProcessingTime(Duration.millis(1));

      assertThat(run.text(map, shown -> shown.get("key"))).isEqualTo("three");
      assertThat(run.text(one, shown -> shown)).isEqualTo("three");
    }
  }
}
