package dev.millrace.examples.timeouts;

import static dev.millrace.examples.support.TextDriver.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.examples.support.TextDriver;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TimeoutsPipelineTest {
  @AutoClose
  private final TextDriver driver =
      new TextDriver(p -> TimeoutsPipeline.build(p, TextDriver.SERVERS, "events", "verdicts"));

  @Test
  void anOrderIsJudgedAtItsDeadline() {
    driver.send("events", "09:00", "unpaid", "placed");

    driver.advanceWatermark(at("09:14"));
    assertThat(driver.read("verdicts")).isEmpty();

    driver.advanceWatermark(at("09:16"));
    assertThat(driver.read("verdicts")).containsExactly("unpaid: cancel it");
  }

  @Test
  void eventTimeDecidesAndNotTheOrderOfArrival() {
    driver.send("events", "09:10", "prompt", "paid");
    driver.send("events", "09:20", "slow", "paid");
    driver.send("events", "09:00", "prompt", "placed");
    driver.send("events", "09:00", "slow", "placed");
    driver.send("events", "09:00", "stray", "paid");

    driver.advanceWatermark(at("12:00"));

    assertThat(driver.read("verdicts"))
        .containsExactlyInAnyOrder("prompt: ship it", "slow: cancel it");
  }
}
