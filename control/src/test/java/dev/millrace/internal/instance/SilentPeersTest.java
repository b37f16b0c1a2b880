package dev.millrace.internal.instance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.control.Heartbeat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SilentPeersTest {
  private static final Heartbeat OWN = new Heartbeat(1, Duration.ofSeconds(3), true, Set.of());
  private static final Heartbeat PEER = new Heartbeat(2, Duration.ofSeconds(3), true, Set.of(7));

  private final SilentPeers peers = new SilentPeers(OWN.sender());
  private final List<Heartbeat> silent = new ArrayList<>();
  private Duration now = Duration.ZERO;

  @Test
  void aPeerIsReportedOnceWhenItsSilenceIsOver() {
    pass(2_000, OWN, PEER);
    pass(3_000, OWN);
    assertThat(silent).isEmpty();

    pass(500, OWN);
    assertThat(silent).containsExactly(PEER);
    pass(10_000, OWN);
    assertThat(silent).containsExactly(PEER);
  }

  @Test
  void aPeerMayPauseForTwoSecondsAgainAndAgain() {
    for (int pause = 0; pause < 5; pause++) {
      pass(500, OWN, PEER);
      pass(2_500, OWN);
    }

    assertThat(silent).isEmpty();
  }

  @Test
  void aPeerThatIsSlowerToRecoverFromAnOutageIsNotSilent() {
    pass(2_000, OWN, PEER);
    pass(5_000);
    pass(20_000, OWN);
    assertThat(silent).isEmpty();

    pass(500, OWN, PEER);
    pass(3_500, OWN);
    assertThat(silent).containsExactly(PEER);
  }

  @Test
  void anInstanceThatWakesFromAPauseSuspectsNobody() {
    pass(2_000, OWN, PEER);
    now = now.plusSeconds(30);
    pass(500, PEER);
    pass(5_000, OWN);

    assertThat(silent).isEmpty();
  }

  private void pass(int millis, Heartbeat... senders) {
    for (int passed = 0; passed < millis; passed += 500) {
      now = now.plusMillis(500);
      List.of(senders).forEach(heartbeat -> peers.heard(heartbeat, now));
      silent.addAll(peers.takeSilent(now));
    }
  }
}
