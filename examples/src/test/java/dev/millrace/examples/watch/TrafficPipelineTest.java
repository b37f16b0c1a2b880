package dev.millrace.examples.watch;

import static dev.millrace.examples.support.TextDriver.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.examples.support.TextDriver;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TrafficPipelineTest {
  @AutoClose
  private final TextDriver driver =
      new TextDriver(p -> TrafficPipeline.build(p, TextDriver.SERVERS, "clicks", "traffic"));

  @Test
  void eachPageGetsItsShareOfItsOwnWindow() {
    driver.send("clicks", "09:00:01", "ann", "/home");
    driver.send("clicks", "09:00:02", "bob", "/home");
    driver.send("clicks", "09:00:09", "ann", "/shoes");
    driver.send("clicks", "09:00:10", "ann", "/basket");

    driver.advanceWatermark(at("09:00:20"));

    assertThat(driver.read("traffic"))
        .containsExactlyInAnyOrder(
            "09:00:00 /home: 2 clicks, 67%",
            "09:00:00 /shoes: 1 clicks, 33%", "09:00:10 /basket: 1 clicks, 100%");
  }
}
