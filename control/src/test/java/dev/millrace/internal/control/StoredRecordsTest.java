package dev.millrace.internal.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.progress.TaskProgress.Branch;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.progress.TaskProgress.Kind;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Pins the control records of format 1, except the manifest, which a test of the connector pins.
 */
class StoredRecordsTest {
  private static final TaskProgress PROGRESS =
      new TaskProgress(
          "sum-a0ec87054b5e",
          1,
          true,
          2,
          3,
          4,
          5,
          6,
          new Hold(Kind.VIEW, "prices", -1, "a window"),
          7,
          List.of("Join#2"),
          "8@host#9",
          new Hold(Kind.PARTITION, "orders", 10, ""),
          Map.of(
              "a", new Branch(11, new Hold(Kind.SENDER, "start", 0, "")),
              "b", new Branch(12, Hold.step("Sum")),
              "c", new Branch(13, Hold.NOTHING)),
          new TaskProgress.Flow(14, 15, "It is paused."));

  private static final String PROGRESS_JSON =
      """
      {"stage": "sum-a0ec87054b5e", "partition": 1, "done": true,
       "elements": 2, "backlog": 3, "dropped": 4, "inputWatermark": 5, "outputWatermark": 6,
       "heldBy": {"kind": "VIEW", "name": "prices", "partition": -1, "detail": "a window"},
       "writtenAt": 7, "waiting": ["Join#2"], "instance": "8@host#9",
       "inputHeldBy": {"kind": "PARTITION", "name": "orders", "partition": 10, "detail": ""},
       "flow": {"taken": 14, "behindAt": 15, "pause": "It is paused."},
       "branches": {
         "a": {"watermark": 11,
               "heldBy": {"kind": "SENDER", "name": "start", "partition": 0, "detail": ""}},
         "b": {"watermark": 12,
               "heldBy": {"kind": "STEP", "name": "Sum", "partition": -1, "detail": ""}},
         "c": {"watermark": 13,
               "heldBy": {"kind": "NOTHING", "name": "", "partition": -1, "detail": ""}}}}
      """;

  private final ControlState state = new ControlState();

  @Test
  void progressIsWritten() throws IOException {
    assertThat(new String(PROGRESS.key(), UTF_8)).isEqualTo("task/sum-a0ec87054b5e/1");
    StoredJson.assertSays(PROGRESS.encode(), PROGRESS_JSON);
  }

  @Test
  void nothingWaitsForATaskWhoseProgressHasNoFlow() {
    state.apply("task/sum/1", StoredJson.value(PROGRESS_JSON.replaceFirst("\"flow\".*", "")));

    assertThat(state.progress())
        .extracting(TaskProgress::flow)
        .containsExactly(TaskProgress.Flow.UNTOLD);
  }

  @Test
  void progressIsReadUntilItsTombstone() {
    state.apply("task/sum-a0ec87054b5e/1", StoredJson.value(PROGRESS_JSON));
    assertThat(state.progress()).containsExactly(PROGRESS);

    state.apply("task/sum-a0ec87054b5e/1", null);
    assertThat(state.progress()).isEmpty();
  }

  /** The writer takes these from the same constants, and the fixtures show what it wrote. */
  @Test
  void aTopicsIdAndTheRequestToDrainAreRead() {
    assertThat(state.draining()).isFalse();

    state.apply("topic/app-start-shuffle", StoredJson.value("msqg5S8QRE68PYC7ZqtDAA"));
    state.apply("drain", StoredJson.value(""));

    assertThat(state.topicIds()).isEqualTo(Map.of("app-start-shuffle", "msqg5S8QRE68PYC7ZqtDAA"));
    assertThat(state.draining()).isTrue();
    assertThat(new byte[] {ControlState.TOPIC_VERSION, ControlState.DRAIN_VERSION}).containsOnly(1);
  }
}
