package dev.millrace.internal.plan;

import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.WindowingStrategy.AccumulationMode;

/**
 * A side input.
 *
 * @param name the full name of the transform that made it
 * @param shuffle carries its elements to its one writer
 */
public record ViewSpec(String name, PCollectionView<?> view, Access access, Shuffle shuffle) {

  /** How readers get at the elements. */
  public enum Access {
    SINGLETON,
    ITERABLE,
    LIST,
    LIST_IN_MEMORY,
    /** By encoded key. Panes of the other kinds are stored by position. */
    MAP,
    /** Keys have no deterministic encoding, so all entries are loaded. */
    MAP_IN_MEMORY,
    /** A map with no panes, whose keys change one at a time: see {@link AsLiveMap}. */
    LIVE
  }

  /** Stands for the view in rows and in the view topic. */
  public long number() {
    return Names.hash(shuffle.id());
  }

  /** Whether a pane has only what came since the last. */
  public boolean discards() {
    return shuffle.windowing().getMode() == AccumulationMode.DISCARDING_FIRED_PANES;
  }

  /** Whether its windows end, so that they can be deleted once the readers have passed them. */
  public boolean expires() {
    return !(shuffle.windowing().getWindowFn() instanceof GlobalWindows);
  }
}
