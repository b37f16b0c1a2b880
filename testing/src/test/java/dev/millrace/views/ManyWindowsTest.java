package dev.millrace.views;

import static dev.millrace.views.Lookups.OFFLINE;
import static dev.millrace.views.Lookups.minute;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.junit.jupiter.api.Test;

/** More windows wait, or are shown, than a step or the store keeps on the heap. */
class ManyWindowsTest {
  private static final int WINDOWS = 10_000;

  private final Pipeline pipeline = Lookups.pipeline();
  private final PCollection<KV<String, String>> main =
      eachMinute(OFFLINE.read(pipeline), "Main").apply("MainMinutes", Lookups.minutes());
  private final PCollection<KV<String, String>> side =
      eachMinute(Lookups.read(pipeline, OFFLINE, "side"), "Entries");

  @Test
  void eachWindowsElementsLeaveInOrderAsTheWatermarkReachesIt() {
    OFFLINE.write(
        Lookups.answer(main, side.apply(Lookups.minutes()).apply(View.asMap()), Map::get));
    try (Driven run = new Driven(pipeline)) {
      run.send(OFFLINE.input(), "a", "0 " + WINDOWS, 0);
      run.send(OFFLINE.input(), "b", "0 " + WINDOWS, 0);
      run.send("side", "a", "0 " + WINDOWS, 0);
      assertThat(run.answers()).isEmpty();

      for (int from : new int[] {0, WINDOWS / 2}) {
        run.driver.advanceWatermark("side", minute(from + WINDOWS / 2).start());
        assertThat(run.answers())
            .isEqualTo(
                IntStream.range(from, from + WINDOWS / 2)
                    .boxed()
                    .flatMap(at -> Stream.of("a=" + at, "b=null"))
                    .toList());
      }
    }
  }

  @Test
  void anEarlyPaneFreesItsWindowBehindManyThatStillWait() {
    PCollectionView<Map<String, String>> view =
        side.apply(
                Lookups.<KV<String, String>>minutes()
                    .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
                    .withAllowedLateness(org.joda.time.Duration.ZERO)
                    .discardingFiredPanes())
            .apply(View.asMap());
    OFFLINE.write(Lookups.answer(main, view, Map::get));
    try (Driven run = new Driven(pipeline)) {
      run.send(OFFLINE.input(), "a", "0 1000", 0);
      run.send("side", "a", "998 999", 0);

      assertThat(run.answers()).containsExactly("a=998");
    }
  }

  /** Turns the value {@code FROM TO} into an element in each of those minutes, with its number. */
  private static PCollection<KV<String, String>> eachMinute(
      PCollection<KV<String, String>> ranges, String name) {
    return ranges.apply(name, ParDo.of(new EachMinute()));
  }

  static final class EachMinute extends DoFn<KV<String, String>, KV<String, String>> {
    @ProcessElement
    public void spread(ProcessContext context) {
      String[] range = context.element().getValue().split(" ");
      for (int at = Integer.parseInt(range[0]); at < Integer.parseInt(range[1]); at++) {
        context.outputWithTimestamp(
            KV.of(context.element().getKey(), Integer.toString(at)), minute(at).start());
      }
    }
  }
}
