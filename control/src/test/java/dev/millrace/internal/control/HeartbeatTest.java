package dev.millrace.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class HeartbeatTest {
  private static final Heartbeat HEARTBEAT =
      new Heartbeat(5, Duration.ofSeconds(3), true, Set.of()).withMembers(List.of("a"));

  @Test
  void keepsItsBytes() {
    byte[] stored = HexFormat.of().parseHex("01" + "8000000000000005" + "b817" + "01" + "c201");

    assertThat(HEARTBEAT.encode()).isEqualTo(stored);
    assertThat(Heartbeat.decode(stored)).contains(HEARTBEAT);
    assertThat(HEARTBEAT.isOf("a")).isTrue();
    assertThat(HEARTBEAT.isOf("b")).isFalse();
  }

  @Test
  void oneOfALaterVersionIsSkipped() {
    assertThat(Heartbeat.decode(new byte[] {2, 0})).isEmpty();
  }
}
