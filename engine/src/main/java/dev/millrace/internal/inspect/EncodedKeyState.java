package dev.millrace.internal.inspect;

import java.util.List;
import org.apache.beam.sdk.state.TimeDomain;

/**
 * A key's state as it leaves its task, and travels between instances. {@link KeyedStep} decodes it.
 */
public record EncodedKeyState(List<Cell> cells, List<Timer> timers, boolean truncated) {
  /** The items of one {@link CellType} in one window. */
  public record Cell(byte[] window, String id, List<byte[]> items) {}

  /** One of the user's timers. Its times are epoch milliseconds. */
  public record Timer(
      byte[] window, String id, String family, TimeDomain domain, long time, long outputTime) {}
}
