package dev.millrace.internal.joins;

import static dev.millrace.internal.joins.EventTime.NEVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.util.CoderUtils;
import org.junit.jupiter.api.Test;

/** Pins the bytes and the names of docs/formats.md. */
class StoredJoinsTest {
  private static final Coder<String> TEXT = StringUtf8Coder.of();

  @Test
  void aChangeKeepsItsBytes() throws IOException {
    assertStored(new ChangeCoder<>(TEXT), new Change<>(300, 2, 5, "a"), "01ac020205010161");
    assertStored(new ChangeCoder<>(TEXT), new Change<>(1, 0, 0, null), "0101000000");
  }

  @Test
  void aHeadKeepsItsBytes() throws IOException {
    Head<String> head = head();
    assertStored(new HeadCoder<>(TEXT), head, "010307020002016102020162");
    head.entries.clear();
    assertStored(new HeadCoder<>(TEXT), head, "01010702");
  }

  @Test
  void theSidesKeepTheirBytes() throws IOException {
    Sides<String, String> sides =
        new Sides<>(new Sides.Side<>(head(), 9), new Sides.Side<>(new Head<>(), NEVER), 4);
    assertStored(new SidesCoder<>(TEXT, TEXT), sides, "010307020002016102020162010900000104");
  }

  @Test
  void theCodersKeepTheNamesThatManifestsHave() {
    assertThat(Stream.of(ChangeCoder.class, HeadCoder.class, SidesCoder.class).map(Class::getName))
        .containsExactly(
            "dev.millrace.internal.joins.ChangeCoder",
            "dev.millrace.internal.joins.HeadCoder",
            "dev.millrace.internal.joins.SidesCoder");
  }

  @Test
  void aLaterVersionIsRefused() {
    assertThatThrownBy(
            () -> CoderUtils.decodeFromByteArray(new HeadCoder<>(TEXT), new byte[] {2, 0}))
        .hasMessageContaining("format 2");
  }

  private static Head<String> head() {
    Head<String> head = new Head<>();
    head.entries.addAll(List.of(new Entry<>(7, "a"), new Entry<>(9, "b")));
    head.oldest = 7;
    head.newest = 9;
    return head;
  }

  private static <T> void assertStored(Coder<T> coder, T value, String hex) throws IOException {
    byte[] stored = HexFormat.of().parseHex(hex);
    assertThat(CoderUtils.encodeToByteArray(coder, value)).isEqualTo(stored);
    T read = CoderUtils.decodeFromByteArray(coder, stored);
    assertThat(CoderUtils.encodeToByteArray(coder, read)).isEqualTo(stored);
  }
}
