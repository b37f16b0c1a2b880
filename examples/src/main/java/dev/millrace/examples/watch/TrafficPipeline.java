package dev.millrace.examples.watch;

import dev.millrace.examples.support.TextTopics;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.joda.time.Duration;
import org.joda.time.format.DateTimeFormat;

/** For every ten seconds: each page's clicks, and its share of all clicks. */
final class TrafficPipeline {
  static final Duration WINDOW = Duration.standardSeconds(10);

  private TrafficPipeline() {}

  static void build(Pipeline pipeline, String servers, String clicks, String traffic) {
    PCollection<String> pages =
        pipeline
            .apply("ReadClicks", TextTopics.read(servers, clicks).withoutMetadata())
            .apply("Pages", Values.create())
            .apply("TenSeconds", Window.into(FixedWindows.of(WINDOW)));
    PCollectionView<Long> total =
        pages
            .apply("CountAll", Combine.globally(Count.<String>combineFn()).withoutDefaults())
            .apply("Total", View.asSingleton());
    pages
        .apply("CountByPage", Count.perElement())
        .apply("Share", ParDo.of(new Share()).withSideInput("total", total))
        .apply("WriteTraffic", TextTopics.write(servers, traffic));
  }

  private static final class Share extends DoFn<KV<String, Long>, KV<String, String>> {
    @ProcessElement
    public void share(
        @Element KV<String, Long> page,
        @SideInput("total") Long total,
        IntervalWindow window,
        OutputReceiver<KV<String, String>> out) {
      String start = DateTimeFormat.forPattern("HH:mm:ss").withZoneUTC().print(window.start());
      out.output(
          KV.of(
              start + " " + page.getKey(),
              "%d clicks, %d%%"
                  .formatted(page.getValue(), Math.round(100.0 * page.getValue() / total))));
    }
  }
}
