package dev.millrace.examples.sessions;

import dev.millrace.examples.support.TextTopics;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.AfterWatermark;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.PaneInfo;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.joda.time.format.DateTimeFormat;

/** Counts the clicks of each visit. A late click corrects its visit, and may join two into one. */
final class SessionsPipeline {
  static final Duration GAP = Duration.standardMinutes(30);
  static final Duration LATENESS = Duration.standardDays(3);

  private SessionsPipeline() {}

  static void build(Pipeline pipeline, String servers, String clicks, String visits) {
    pipeline
        .apply("ReadClicks", TextTopics.read(servers, clicks).withoutMetadata())
        .apply(
            "Visits",
            Window.<KV<String, String>>into(Sessions.withGapDuration(GAP))
                .triggering(
                    AfterWatermark.pastEndOfWindow()
                        .withLateFirings(AfterPane.elementCountAtLeast(1)))
                .withAllowedLateness(LATENESS)
                .accumulatingFiredPanes())
        .apply("CountClicks", Count.perKey())
        .apply("Describe", ParDo.of(new Describe()))
        .apply("WriteVisits", TextTopics.write(servers, visits));
  }

  private static final class Describe extends DoFn<KV<String, Long>, KV<String, String>> {
    @ProcessElement
    public void describe(
        @Element KV<String, Long> clicks,
        IntervalWindow visit,
        PaneInfo pane,
        OutputReceiver<KV<String, String>> out) {
      String text =
          "%s to %s, %d click(s), %s"
              .formatted(
                  clock(visit.start()),
                  clock(visit.end().minus(GAP)),
                  clicks.getValue(),
                  pane.getTiming());
      out.output(KV.of(clicks.getKey(), text));
    }

    private static String clock(Instant time) {
      return DateTimeFormat.forPattern("HH:mm").withZoneUTC().print(time);
    }
  }
}
