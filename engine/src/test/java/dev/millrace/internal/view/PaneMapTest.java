package dev.millrace.internal.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.store.StoreMemory;
import dev.millrace.internal.task.Application;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.viewstore.ViewRecord;
import dev.millrace.internal.viewstore.ViewStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.beam.sdk.coders.AtomicCoder;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.NullableCoder;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.values.WindowingStrategy;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PaneMapTest {
  private static final int KEYS = 200;
  private static final Coder<Integer> NUMBER = NullableCoder.of(VarIntCoder.of());

  private final StoreMemory memory = new StoreMemory(8 << 20, 0);
  private ViewStore store;
  private Cache<Object, Application.Weighed> cache;

  @BeforeEach
  void open(@TempDir Path directory) {
    store = new ViewStore(directory, memory, UUID.randomUUID());
  }

  @AfterEach
  void close() {
    store.close();
    memory.close();
  }

  private static Integer valueOf(int key) {
    return key == 0 ? null : -key;
  }

  private Map<Object, Object> mapOf(long cacheBytes, IntStream keys) {
    return mapOf(cacheBytes, keys, NUMBER);
  }

  private Map<Object, Object> mapOf(long cacheBytes, IntStream keys, Coder<?> keyCoder) {
    int[] all = keys.toArray();
    for (int i = 0; i < all.length; i++) {
      ByteWriter entry = new ByteWriter().sized(ByteWriter.encode(NUMBER, all[i]));
      entry.sized(ByteWriter.encode(NUMBER, valueOf(all[i])));
      store.apply(ViewRecord.chunks(1, 1, i, true, i, entry.toArray()).get(0), i);
    }
    store.apply(ViewRecord.marker(1, new byte[0], 1, all.length), all.length);
    store.flush();
    cache =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(cacheBytes)
            .<Object, Application.Weighed>weigher((key, value) -> value.bytes())
            .build();
    RunCoding coding =
        new RunCoding(
            Untyped.cast(keyCoder),
            Untyped.cast(NUMBER),
            RunCoding.windowCoder(WindowingStrategy.globalDefault()));
    return new PaneMap(store.pin(1, new byte[0]), coding, cache);
  }

  private static void readAll(Map<Object, Object> map) {
    for (int key = 0; key < KEYS; key++) {
      assertThat(map.get(key)).isEqualTo(valueOf(key));
      assertThat(map.containsKey(key)).isTrue();
    }
    for (Object absent : new Object[] {-1, null, "text"}) {
      assertThat(map.get(absent)).isNull();
      assertThat(map.containsKey(absent)).isFalse();
    }
  }

  private boolean isCachedWhole() {
    return cache.asMap().values().stream().anyMatch(entry -> entry.value() instanceof Map);
  }

  @Test
  void aPaneIsReadWholeOnlyOnceItIsAskedOften() {
    Map<Object, Object> map = mapOf(1 << 20, IntStream.range(0, KEYS));
    assertThat(map.get(7)).isEqualTo(-7);
    assertThat(isCachedWhole()).isFalse();
    readAll(map);
    assertThat(isCachedWhole()).isTrue();
    cache.invalidateAll();
    readAll(map);
  }

  @Test
  void aPaneThatWouldCrowdTheCacheIsReadByKey() {
    readAll(mapOf(50_000, IntStream.range(0, KEYS)));
    assertThat(isCachedWhole()).isFalse();
  }

  /** Like Beam's SchemaCoder, it claims an equality that its class does not have. */
  private static final class WithoutEquals extends AtomicCoder<AtomicInteger> {
    @Override
    public void encode(AtomicInteger key, OutputStream out) throws IOException {
      NUMBER.encode(key.get(), out);
    }

    @Override
    public AtomicInteger decode(InputStream in) throws IOException {
      return new AtomicInteger(NUMBER.decode(in));
    }

    @Override
    public boolean consistentWithEquals() {
      return true;
    }
  }

  @Test
  void keysThatLackEqualsAreFoundHoweverOftenThePaneIsAsked() {
    Map<Object, Object> map = mapOf(1 << 20, IntStream.range(0, KEYS), new WithoutEquals());

    for (int key = 0; key < KEYS; key++) {
      assertThat(map.get(new AtomicInteger(key))).isEqualTo(valueOf(key));
    }
  }

  @Test
  void aDuplicateFailsOnlyTheLookupsOfItsKey() {
    Map<Object, Object> map =
        mapOf(1 << 20, IntStream.concat(IntStream.range(0, KEYS), IntStream.of(999, 999)));
    readAll(map);
    assertThatThrownBy(() -> map.get(999)).hasMessage("Duplicate values for 999");
  }
}
