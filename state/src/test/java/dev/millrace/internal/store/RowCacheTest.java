package dev.millrace.internal.store;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class RowCacheTest {
  /** The hashes are few, and lie on both sides of the table's end. */
  @Property(tries = 50, seed = "1")
  void agreesWithAMapWhenHashesCollide(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 200) int hashes) {
    Random random = new Random(seed);
    RowCache cache = new RowCache();
    Map<Integer, byte[]> model = new HashMap<>();
    for (int step = 0; step < 2_000; step++) {
      int number = random.nextInt(200);
      byte[] key = {1, 1, (byte) number};
      int hash = number % hashes - hashes / 2;
      CachedRow row = cache.find(key, hash);
      assertArrayEquals(model.get(number), row == null ? null : row.value());
      if (row != null && random.nextBoolean()) {
        cache.remove(row);
        model.remove(number);
      } else {
        byte[] value = new byte[random.nextInt(12)];
        random.nextBytes(value);
        cache.setValue(row == null ? cache.add(key, hash) : row, value);
        model.put(number, value);
      }
    }
    assertEquals(model.size(), cache.select(row -> true).size());
    cache.select(row -> true).forEach(cache::remove);
    assertEquals(0, cache.bytes());
  }
}
