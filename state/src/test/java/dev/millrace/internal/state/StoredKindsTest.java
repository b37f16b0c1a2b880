package dev.millrace.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.beam.runners.core.StateNamespace;
import org.apache.beam.runners.core.StateNamespaceForTest;
import org.apache.beam.runners.core.StateNamespaces;
import org.apache.beam.runners.core.StateTag;
import org.apache.beam.runners.core.StateTags;
import org.apache.beam.runners.core.TimerInternals.TimerData;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

/** The codes of namespaces and time domains in format 1, some of which no fixture has. */
class StoredKindsTest {
  private static final HexFormat HEX = HexFormat.of();

  @Test
  void eachKindOfNamespaceKeepsItsBytes() {
    Namespaces namespaces = new Namespaces(TaskState.WINDOWS);
    BoundedWindow window = new IntervalWindow(new Instant(2), new Instant(7));
    Map<String, StateNamespace> stored =
        Map.of(
            "00", StateNamespaces.global(),
            "01800000000000000705", StateNamespaces.window(TaskState.WINDOWS, window),
            "0203800000000000000705",
                StateNamespaces.windowAndTrigger(TaskState.WINDOWS, window, 3));

    stored.forEach(
        (hex, namespace) -> {
          assertThat(HEX.formatHex(namespaces.encode(namespace))).isEqualTo(hex);
          assertThat(namespaces.decode(HEX.parseHex(hex))).isEqualTo(namespace);
        });
    assertThat(HEX.formatHex(namespaces.encode(new StateNamespaceForTest("/"))))
        .isEqualTo("03012f");
    assertThat(namespaces.decode(HEX.parseHex("03012f"))).isEqualTo(StateNamespaces.global());
  }

  @Test
  void eachTimeDomainKeepsItsCode() {
    List<TimeDomain> fromCode0 =
        List.of(
            TimeDomain.EVENT_TIME,
            TimeDomain.PROCESSING_TIME,
            TimeDomain.SYNCHRONIZED_PROCESSING_TIME);
    assertThat(fromCode0).containsExactlyInAnyOrder(TimeDomain.values());

    for (TimeDomain domain : fromCode0) {
      try (TaskState task = new TaskState(1 << 20)) {
        task.timers.set(
            new byte[] {'k'},
            TimerData.of(
                "t", "f", StateNamespaces.global(), new Instant(5), new Instant(4), domain));

        assertThat(task.storage.rows().withPrefix(Table.TIMER.key().toArray()))
            .toIterable()
            .map(row -> HEX.formatHex(row.key()) + " " + HEX.formatHex(row.value()))
            .containsExactly(
                "01080%d016b010001660174 80000000000000058000000000000004"
                    .formatted(fromCode0.indexOf(domain)));
      }
    }
  }

  @Test
  void theCellOfALongKeyHasARouteForAsLongAsItExists() {
    try (TaskState task = new TaskState(1 << 20)) {
      byte[] key = "x".repeat(255).getBytes(UTF_8);
      byte[] routes = Table.ROUTE.key().toArray();
      StateTag<ValueState<String>> tag = StateTags.value("v", StringUtf8Coder.of());
      task.of("x".repeat(254)).state(StateNamespaces.global(), tag).write("short");
      ValueState<String> value = task.of("x".repeat(255)).state(StateNamespaces.global(), tag);

      value.write("long");

      StoredRow route = task.storage.rows().withPrefix(routes).next();
      assertThat(HEX.formatHex(route.key())).matches("0114ff[0-9a-f]{64}0100027576");
      assertThat(new ByteReader(route.value()).sortable()).isEqualTo(ByteKey.hash(key, key.length));
      value.clear();
      assertThat(task.storage.rows().withPrefix(routes)).isExhausted();
    }
  }
}
