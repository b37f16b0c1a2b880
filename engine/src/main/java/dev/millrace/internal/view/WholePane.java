package dev.millrace.internal.view;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.task.Application;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.viewstore.EncodedEntry;
import dev.millrace.internal.viewstore.Pane;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.beam.sdk.coders.Coder;
import org.jspecify.annotations.Nullable;

/**
 * All entries of a pane as one decoded map in the cache, once the pane has been asked often enough
 * to pay for reading it whole. A lookup then reads far less memory than one that goes through the
 * cache's own entries. It is thread-safe.
 */
final class WholePane {
  /** Reading this many entries in a row costs about as much as looking up one. */
  private static final int ENTRIES_PER_LOOKUP = 8;

  /** One pane may take one of this many equal parts of the cache. */
  private static final int PARTS_OF_THE_CACHE = 4;

  private static final int ENTRY_OVERHEAD = 48;

  /** After an eviction, the pane must be asked this many times as often. */
  private static final int BACK_OFF = 8;

  private final Pane pane;
  private final Coder<Object> keyCoder;
  private final Coder<Object> valueCoder;
  private final Cache<Object, Application.Weighed> cache;
  private final long mostBytes;

  /** This is not the pane, which the cache would otherwise keep on the heap. */
  private final Object address = new Object();

  private final AtomicLong lookupsLeft = new AtomicLong();
  private volatile long lookupsToLoad;
  private volatile boolean fits;

  WholePane(Pane pane, RunCoding coding, Cache<Object, Application.Weighed> cache) {
    this.pane = pane;
    this.cache = cache;
    keyCoder = requireNonNull(coding.key());
    valueCoder = coding.value();
    long ofCache = cache.policy().eviction().orElseThrow().getMaximum();
    mostBytes = Math.min(Integer.MAX_VALUE, ofCache / PARTS_OF_THE_CACHE);
    fits = keyCoder.consistentWithEquals() && pane.size() * ENTRY_OVERHEAD <= mostBytes;
    lookupsToLoad = pane.size() / ENTRIES_PER_LOOKUP + 1;
    lookupsLeft.set(lookupsToLoad);
  }

  /** Counts a lookup, and returns the map for it, or null if it must go by its key. */
  @Nullable Map<Object, Object> forLookup() {
    if (!fits) {
      return null;
    }
    Application.Weighed found = cache.getIfPresent(address);
    if (found != null) {
      return Untyped.cast(found.value());
    }
    return lookupsLeft.decrementAndGet() == 0 ? load() : null;
  }

  private @Nullable Map<Object, Object> load() {
    Map<Object, Object> entries = new HashMap<>((int) (pane.size() * 4 / 3 + 1));
    long bytes = 0;
    int count = 0;
    for (Iterator<EncodedEntry> stored = pane.entries(); stored.hasNext(); ) {
      EncodedEntry entry = stored.next();
      entries.put(
          ByteReader.decode(keyCoder, entry.key()), ByteReader.decode(valueCoder, entry.value()));
      // Beam's SchemaCoder claims to be consistent with equals, even for a class that has none.
      boolean isFound = entries.containsKey(ByteReader.decode(keyCoder, entry.key()));
      bytes += ENTRY_OVERHEAD + PaneList.weight(entry.key()) + PaneList.weight(entry.value());
      // A key with two values fails only the lookups of that key.
      if (bytes > mostBytes || entries.size() != ++count || !isFound) {
        fits = false;
        return null;
      }
    }
    cache.put(address, new Application.Weighed(entries, (int) bytes));
    long next = Math.min(lookupsToLoad, Long.MAX_VALUE / BACK_OFF) * BACK_OFF;
    lookupsToLoad = next;
    lookupsLeft.set(next);
    return entries;
  }
}
