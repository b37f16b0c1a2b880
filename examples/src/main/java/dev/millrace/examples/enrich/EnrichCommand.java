package dev.millrace.examples.enrich;

import dev.millrace.examples.support.Cluster;
import dev.millrace.examples.support.Demo;
import dev.millrace.examples.support.ExampleCommand;
import dev.millrace.examples.support.Workspace;
import java.util.Map;
import org.apache.beam.sdk.Pipeline;
import picocli.CommandLine.Command;

/** Shows {@link EnrichPipeline} while a price is changed and another is deleted. */
@Command(
    name = "enrich",
    description = "Sales with their current prices: a stream enriched from a live table.")
public final class EnrichCommand extends ExampleCommand {
  private static final int MOST_SALES = 100;

  @Override
  protected void run(Workspace workspace) {
    Cluster cluster = workspace.cluster();
    String prices = cluster.createTopic("prices", 2, Map.of("cleanup.policy", "compact"));
    String sales = cluster.createTopic("sales", 3);
    String receipts = cluster.createTopic("receipts", 1);
    Pipeline pipeline = workspace.newPipeline();
    EnrichPipeline.build(pipeline, cluster.bootstrapServers(), prices, sales, receipts);

    Demo demo = new Demo(workspace, receipts, out());
    demo.say("Two prices, then two sales. The sales wait until the table has caught up.");
    demo.send(prices, "tea", "2.00");
    demo.send(prices, "cake", "3.50");
    demo.send(sales, "ann", "tea");
    demo.send(sales, "bob", "cake");
    workspace.start(pipeline);
    demo.show(2);

    demo.say("A new price. It takes a moment to arrive, so Ann buys until she pays it.");
    demo.send(prices, "tea", "2.20");
    buyUntil(demo, sales, "ann", "tea", "2.20");

    demo.say("A tombstone deletes a price.");
    demo.send(prices, "cake", null);
    buyUntil(demo, sales, "bob", "cake", "no known price");
  }

  private static void buyUntil(
      Demo demo, String sales, String buyer, String product, String price) {
    for (int i = 0; i < MOST_SALES; i++) {
      demo.send(sales, buyer, product);
      if (demo.show(1).get(0).endsWith(price)) {
        return;
      }
    }
    throw new IllegalStateException("The change to " + product + " did not reach the table");
  }
}
