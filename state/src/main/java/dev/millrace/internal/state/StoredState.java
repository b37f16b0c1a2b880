package dev.millrace.internal.state;

import java.util.Arrays;
import java.util.function.Supplier;
import org.apache.beam.sdk.state.ReadableState;
import org.apache.beam.sdk.state.State;
import org.jspecify.annotations.Nullable;

/** A handle on a cell. It keeps nothing itself, so all handles on one cell agree. */
abstract class StoredState implements State {
  final Cell cell;

  StoredState(Cell cell) {
    this.cell = cell;
  }

  /** Returns a state that calls the reader each time it is read, and not before. */
  static <T> ReadableState<T> lazily(Supplier<T> reader) {
    return new ReadableState<>() {
      @Override
      public T read() {
        return reader.get();
      }

      @Override
      public ReadableState<T> readLater() {
        return this;
      }
    };
  }

  public ReadableState<Boolean> isEmpty() {
    return lazily(() -> cell.get() == null);
  }

  @Override
  public void clear() {
    byte[] stored = cell.get();
    if (stored != null) {
      release(stored);
      cell.delete();
    }
  }

  /** Frees the rows or holds that the cell's value refers to, before the cell is deleted. */
  void release(byte[] stored) {}

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof StoredState that && Arrays.equals(cell.key(), that.cell.key());
  }

  @Override
  public final int hashCode() {
    return Arrays.hashCode(cell.key());
  }
}
