package dev.millrace.examples.enrich;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.examples.support.TextDriver;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class EnrichPipelineTest {
  @AutoClose
  private final TextDriver driver =
      new TextDriver(
          p -> EnrichPipeline.build(p, TextDriver.SERVERS, "prices", "sales", "receipts"));

  @Test
  void eachSaleGetsThePriceOfItsMoment() {
    driver.send("prices", "09:00", "tea", "2.00");
    driver.send("sales", "09:01", "ann", "tea");
    driver.send("prices", "09:02", "tea", "2.20");
    driver.send("sales", "09:03", "bob", "tea");
    driver.send("prices", "09:04", "tea", null);
    driver.send("sales", "09:05", "cy", "tea");

    assertThat(driver.read("receipts"))
        .containsExactly("ann: tea for 2.00", "bob: tea for 2.20", "cy: tea for no known price");
  }
}
