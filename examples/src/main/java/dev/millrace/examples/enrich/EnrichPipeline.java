package dev.millrace.examples.enrich;

import dev.millrace.LiveTable;
import dev.millrace.examples.support.TextTopics;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollectionView;

/** Adds to each sale the price that its product has now, from a compacted topic of prices. */
final class EnrichPipeline {
  private EnrichPipeline() {}

  static void build(
      Pipeline pipeline, String servers, String prices, String sales, String receipts) {
    PCollectionView<Map<String, String>> table =
        pipeline.apply("Prices", LiveTable.of(TextTopics.read(servers, prices)));
    pipeline
        .apply("ReadSales", TextTopics.read(servers, sales).withoutMetadata())
        .apply("AddPrice", ParDo.of(new AddPrice()).withSideInput("prices", table))
        .apply("WriteReceipts", TextTopics.write(servers, receipts));
  }

  private static final class AddPrice extends DoFn<KV<String, String>, KV<String, String>> {
    @ProcessElement
    public void add(
        @Element KV<String, String> sale,
        @SideInput("prices") Map<String, String> prices,
        OutputReceiver<KV<String, String>> out) {
      String product = sale.getValue();
      out.output(
          KV.of(sale.getKey(), product + " for " + prices.getOrDefault(product, "no known price")));
    }
  }
}
