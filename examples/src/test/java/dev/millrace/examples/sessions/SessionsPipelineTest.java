package dev.millrace.examples.sessions;

import static dev.millrace.examples.support.TextDriver.at;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.examples.support.TextDriver;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SessionsPipelineTest {
  @AutoClose
  private final TextDriver driver =
      new TextDriver(p -> SessionsPipeline.build(p, TextDriver.SERVERS, "clicks", "visits"));

  @Test
  void aLateClickJoinsTwoVisits() {
    driver.send("clicks", "09:00", "ann", "/home");
    driver.send("clicks", "09:50", "ann", "/checkout");
    assertThat(driver.read("visits")).isEmpty();

    driver.advanceWatermark(at("12:00"));
    assertThat(driver.read("visits"))
        .containsExactly(
            "ann: 09:00 to 09:00, 1 click(s), ON_TIME", "ann: 09:50 to 09:50, 1 click(s), ON_TIME");

    driver.send("clicks", "09:25", "ann", "/basket");
    assertThat(driver.read("visits")).containsExactly("ann: 09:00 to 09:50, 3 click(s), LATE");
  }

  @Test
  void aClickPastTheAllowedLatenessIsDropped() {
    driver.advanceWatermark(at("12:00").plus(SessionsPipeline.LATENESS));

    driver.send("clicks", "09:00", "ann", "/home");
    driver.send("clicks", "11:45", "bob", "/home");

    assertThat(driver.read("visits")).containsExactly("bob: 11:45 to 11:45, 1 click(s), LATE");
  }
}
