package dev.millrace.internal.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.input.ReadRanges;
import dev.millrace.internal.shape.ApplicationShape;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ControlStateTest {
  private final ControlState state = new ControlState();

  @Test
  void theFirstProposalForARevisionIsTheManifest() {
    Manifest first = manifest(1, "one");
    Manifest second = manifest(2, "two");

    state.apply("manifest/1/x", first.encode());
    state.apply("manifest/1/y", manifest(1, "loser").encode());
    assertThat(state.manifest()).contains(first);

    state.apply("manifest/2/x", second.encode());
    state.apply("manifest/1/z", manifest(1, "late").encode());
    assertThat(state.manifest()).contains(second);
    assertThat(state.topics()).containsExactly("one", "two");
  }

  @Test
  void refusesAManifestOfANewerFormat() {
    byte[] newer = manifest(1, "one").encode();
    newer[0] = 3;

    assertThatThrownBy(() -> state.apply("manifest/1/x", newer))
        .hasMessageContaining("format version 3");
  }

  private static Manifest manifest(int revision, String topic) {
    ReadRanges reads =
        new ReadRanges(
            Map.of(
                "Read",
                Map.of("in", new ReadRanges.TopicRange("id", List.of(-1L, 7L), 5L, List.of()))));
    Manifest.StageEntry stage =
        new Manifest.StageEntry("read", "Read", List.of("in"), List.of(), List.of());
    return new Manifest(
        revision,
        UUID.randomUUID(),
        4,
        Map.of("in", 2),
        reads,
        List.of(stage),
        List.of(topic),
        ApplicationShape.NONE);
  }
}
