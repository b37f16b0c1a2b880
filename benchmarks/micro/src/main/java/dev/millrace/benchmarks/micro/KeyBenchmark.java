package dev.millrace.benchmarks.micro;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.store.Table;
import java.util.stream.IntStream;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.openjdk.jmh.annotations.Benchmark;

/** What is done to a key on each side of a shuffle. */
public class KeyBenchmark extends Timed {
  private final String[] keys =
      IntStream.range(0, 10_000).mapToObj(Timed::key).toArray(String[]::new);
  private final ByteWriter buffer = new ByteWriter();

  @Benchmark
  public int encodeAndHash() {
    buffer.reset().value(StringUtf8Coder.of(), keys[next(keys.length)]);
    return ByteKey.hash(buffer.array(), buffer.size());
  }

  @Benchmark
  public byte[] rowKey() {
    byte[] encoded = buffer.reset().value(StringUtf8Coder.of(), keys[next(keys.length)]).toArray();
    return Table.CELL.key(buffer).keyPart(encoded).toArray();
  }
}
