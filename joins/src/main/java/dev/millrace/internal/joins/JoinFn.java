package dev.millrace.internal.joins;

import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.values.KV;
import org.joda.time.Duration;

/** A keyed step of a join. Each of its elements has either a left value or a right one. */
abstract class JoinFn<K, L, R, V> extends DoFn<KV<K, KV<L, R>>, KV<K, KV<L, V>>> {
  /** A timer's hold is that of the key's earliest element, which may not be the current one. */
  @Override
  @SuppressWarnings("deprecation") // Beam has no other way to say so.
  public final Duration getAllowedTimestampSkew() {
    return Duration.millis(Long.MAX_VALUE);
  }
}
