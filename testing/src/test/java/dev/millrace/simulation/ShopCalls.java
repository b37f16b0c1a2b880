package dev.millrace.simulation;

import dev.millrace.MillraceOptions;
import dev.millrace.simulation.host.Job;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.joda.time.Duration;

/**
 * Sends the shop's sales through two steps on workers, and sums them in windows. The first reads a
 * view and fails now and then, and the second refuses some sales.
 */
final class ShopCalls {
  static final String DEAD_LETTERS = "refused";

  private ShopCalls() {}

  static Job job() {
    MillraceOptions options = PipelineOptionsFactory.as(MillraceOptions.class);
    options.setParallelCalls(Map.of("Quote", 3, "Approve", 2));
    options.setRetries(Map.of("Quote", 100, "Approve", 1));
    options.setDeadLetterTopics(Map.of("Approve", DEAD_LETTERS));
    return ShopPipeline.job(options, ShopCalls::build, ShopPipeline.OUTPUT, DEAD_LETTERS);
  }

  /** Works out the lines of each topic. */
  static Map<String, List<String>> expected(List<Sale> sales) {
    List<String> refused = new ArrayList<>();
    Map<String, Integer> sums = new TreeMap<>();
    for (Sale sale : sales) {
      if (isRefused(sale.id())) {
        refused.add(sale.key() + " " + sale.id() + " " + sale.amount());
      } else {
        long start = sale.millis() - sale.millis() % ShopModel.WINDOW_MILLIS;
        sums.merge("approved " + sale.key() + " " + start, sale.amount(), Integer::sum);
      }
    }
    List<String> lines = sums.keySet().stream().map(sum -> sum + " " + sums.get(sum)).toList();
    return Map.of(ShopPipeline.OUTPUT, lines, DEAD_LETTERS, refused);
  }

  private static boolean isRefused(int id) {
    return id % 7 == 3;
  }

  static void build(PCollection<KV<String, String>> sales) {
    PCollection<KV<String, String>> windowed =
        sales.apply("Fixed", ShopPipeline.fixed(ShopModel.WINDOW_MILLIS));
    PCollectionView<Long> soFar =
        windowed
            .apply(ParDo.of(new ShopPipeline.Amounts()))
            .apply(Values.create())
            .apply(
                Window.<Long>configure()
                    .triggering(Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
                    .withAllowedLateness(Duration.ZERO)
                    .accumulatingFiredPanes())
            .apply("So far", Sum.longsGlobally().asSingletonView());
    ShopPipeline.write(
        windowed
            .apply("Quote", ParDo.of(new Quote()).withSideInput("soFar", soFar))
            .setCoder(StringUtf8Coder.of())
            .apply("Approve", ParDo.of(new Approve()))
            .apply("Approved", Sum.longsPerKey())
            .apply("Lines", ParDo.of(new ShopPipeline.Totals("approved"))));
  }

  /** Each copy throws at its tenth element, after it has emitted. */
  private static final class Quote extends DoFn<KV<String, String>, String> {
    private int calls;

    @ProcessElement
    public void process(
        @Element KV<String, String> sale,
        @SideInput("soFar") Long soFar,
        OutputReceiver<String> out)
        throws IOException {
      String[] fields = sale.getValue().split(" ", 3);
      out.output(sale.getKey() + " " + fields[0] + " " + (soFar > 0 ? fields[1] : "0"));
      if (++calls == 10) {
        throw new IOException("The connection is lost.");
      }
    }
  }

  private static final class Approve extends DoFn<String, KV<String, Long>> {
    @ProcessElement
    public void process(@Element String quote, OutputReceiver<KV<String, Long>> out) {
      String[] fields = quote.split(" ", 3);
      out.output(KV.of(fields[0], Long.parseLong(fields[2])));
      if (isRefused(Integer.parseInt(fields[1]))) {
        throw new IllegalArgumentException("The sale is refused.");
      }
    }
  }
}
