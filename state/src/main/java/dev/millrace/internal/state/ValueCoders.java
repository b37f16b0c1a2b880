package dev.millrace.internal.state;

import org.apache.beam.sdk.coders.Coder;

/** Gives the coder with which values are stored and shuffled, given the one that Beam has. */
public interface ValueCoders {
  ValueCoders UNCHANGED =
      new ValueCoders() {
        @Override
        public <T> Coder<T> stored(Coder<T> coder) {
          return coder;
        }
      };

  /** Never asked about keys, whose bytes must not change. Called for each access to state. */
  <T> Coder<T> stored(Coder<T> coder);
}
