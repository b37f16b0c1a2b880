package dev.millrace.internal.view;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.shuffle.Coding;
import dev.millrace.internal.store.Iterators;
import dev.millrace.internal.task.Application;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.viewstore.Pane;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.transforms.Materializations;
import org.jspecify.annotations.Nullable;

/** A pane that is stored by key, read through the cache. Thread-safe. */
final class PaneMultimap implements Materializations.MultimapView<Object, Object> {
  /** A key with more than this is paged from the store on each use. */
  private static final int MOST_CACHED_BYTES = 1 << 20;

  private static final int ENTRY_OVERHEAD = 160;
  private static final int VALUE_OVERHEAD = 24;

  private record Address(Pane pane, @Nullable Object key) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Address that && pane == that.pane && Objects.equals(key, that.key);
    }

    @Override
    public int hashCode() {
      return pane.hashCode() + Objects.hashCode(key);
    }
  }

  private final Pane pane;
  private final Coder<Object> keyCoder;
  private final Coder<Object> valueCoder;
  private final boolean keysHaveEquals;
  private final Cache<Object, Application.Weighed> cache;

  PaneMultimap(Pane pane, Coding coding, Cache<Object, Application.Weighed> cache) {
    this.pane = pane;
    this.keyCoder = requireNonNull(coding.key());
    this.valueCoder = coding.value();
    this.keysHaveEquals = keyCoder.consistentWithEquals();
    this.cache = cache;
  }

  @Override
  public Iterable<Object> get() {
    return () -> Iterators.map(pane.keys(), key -> ByteReader.decode(keyCoder, key));
  }

  @Override
  public Iterable<Object> get(@Nullable Object key) {
    Application.Weighed cached = keysHaveEquals ? cache.getIfPresent(new Address(pane, key)) : null;
    if (cached != null) {
      return Untyped.cast(cached.value());
    }
    byte[] encoded;
    try {
      encoded = ByteWriter.encode(keyCoder, key);
    } catch (ClassCastException | UncheckedIOException e) {
      return List.of(); // A map may be asked for anything, and has no key that its coder refuses.
    }
    // The caller's key may change later, so the cache gets a copy.
    Object copy = keysHaveEquals ? ByteReader.decode(keyCoder, encoded) : new ByteKey(encoded);
    return Untyped.cast(cache.get(new Address(pane, copy), unused -> load(encoded)).value());
  }

  private Application.Weighed load(byte[] key) {
    int bytes = ENTRY_OVERHEAD + 2 * key.length;
    List<Object> values = new ArrayList<>(1);
    for (Iterator<byte[]> stored = pane.values(key); stored.hasNext(); ) {
      if (bytes > MOST_CACHED_BYTES && values.size() > 1) {
        Iterable<Object> paged =
            () -> Iterators.map(pane.values(key), value -> ByteReader.decode(valueCoder, value));
        return new Application.Weighed(paged, ENTRY_OVERHEAD + 2 * key.length);
      }
      byte[] value = stored.next();
      values.add(ByteReader.decode(valueCoder, value));
      bytes += VALUE_OVERHEAD + PaneList.INFLATION * value.length;
    }
    return new Application.Weighed(
        values.size() == 1
            ? Collections.singletonList(values.get(0))
            : Collections.unmodifiableList(values),
        bytes);
  }
}
