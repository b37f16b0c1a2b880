package dev.millrace.internal.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Names;
import dev.millrace.internal.plan.Placement;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.shape.ApplicationShape;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ProposalTest {
  private static final Placement MOVED =
      new Placement(2, Map.of("sum", new Placement.OfStage(4, 1, 9)));
  private static final Claim CLAIM =
      new Claim(new UUID(0, 1), "a restore", List.of("new"), false, null);

  private final ControlState state = new ControlState();

  private static Manifest manifest(int revision, Placement placement) {
    return new Manifest(
        revision,
        new UUID(0, 0),
        1,
        Map.of(),
        ReadRanges.NONE,
        List.of(),
        List.of(),
        ApplicationShape.NONE,
        placement);
  }

  private void apply(Proposal proposal) {
    state.apply(proposal.newKey(), proposal.encode());
  }

  private static Proposal handover(int follows, int revision) {
    return new Proposal(
        manifest(revision, MOVED),
        null,
        new Proposal.Handover(follows, List.of(), List.of(), false));
  }

  @Test
  void onlyAManifestWhoseStateHasMovedIsClosedToTheFirstRelease() {
    assertThat(new Proposal(manifest(2, Placement.FIRST), CLAIM, null).encode()[0])
        .isEqualTo((byte) 1);
    assertThat(handover(2, 3).encode()[0]).isEqualTo((byte) 2);
  }

  @Test
  void theNamesAndNumbersOfAMovedStageStayAsTheyAre() {
    Layout layout = Manifest.decode(manifest(5, MOVED).encode()).layout("app");

    assertThat(
            List.of(
                layout.shuffleTopic("sum"),
                layout.changelog("sum"),
                layout.changelog("start"),
                layout.viewTopic()))
        .containsExactly(
            "app-sum-r4-shuffle",
            "app-sum-r4-changelog",
            "app-start-r2-changelog",
            "app-millrace-views-r2");
    assertThat(layout.partitions("sum")).isEqualTo(9);
    assertThat(layout.senderNumber(new Stage("Sum", "sum", List.of(), List.of())))
        .isEqualTo(Names.hash("sum@1"));
    assertThat(HexFormat.of().formatHex(new RewriteProgress(3, 50, "a").encode()))
        .isEqualTo("0103320161");
  }

  @Test
  void aHandoverCountsRightAfterItsClaimAndUndoesADrain() {
    state.apply("drain", new byte[] {1});
    apply(new Proposal(manifest(2, Placement.FIRST), CLAIM, null));

    apply(handover(2, 9));

    assertThat(state.manifest()).contains(manifest(9, MOVED));
    assertThat(state.claim()).isEmpty();
    assertThat(state.draining()).isFalse();
  }

  @Test
  void aHandoverDoesNotCountOnceItsClaimHasEndedWhateverItsRevision() {
    apply(new Proposal(manifest(2, Placement.FIRST), CLAIM, null));
    apply(new Proposal(manifest(3, Placement.FIRST)));

    apply(handover(2, 9));

    assertThat(state.manifest()).contains(manifest(3, Placement.FIRST));
    assertThat(state.hasHandedOver(2)).isFalse();
    assertThat(state.topics()).containsExactly("new");
  }
}
