package dev.millrace.internal.bytes;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ByteWriterTest {
  @Test
  void aFewBytesAfterAVeryLargeValueDoNotDoubleTheBuffer() {
    byte[] large = new byte[8 << 20];

    ByteWriter writer = new ByteWriter().sized(large).varint(1).text("more");

    assertThat(writer.array().length).isBetween(writer.size(), 9 << 20);
  }
}
