package dev.millrace.internal.joins;

import java.io.Serializable;

/**
 * The settings of a table that is joined as of each element's time, in milliseconds.
 *
 * @param kept how long a replaced row outlives the elements that were in time for it
 * @param grace how long an element waits after the watermark has passed it
 */
public record History(long kept, long grace) implements Serializable {
  long retention() {
    return kept + grace;
  }
}
