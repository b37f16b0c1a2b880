package dev.millrace.internal.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Arrays;
import java.util.Iterator;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LargeRowsTest {
  private static final int PART = LargeRows.PART_BYTES;
  private static final long LIMIT = 3L * PART;

  private final LoggedStore store = new LoggedStore(LoggedStore.AMPLE_HEAP);
  private final LargeRows rows = new LargeRows(store.rows(), LIMIT);

  @AfterEach
  void close() {
    store.close();
  }

  private static byte[] key(int number) {
    return Table.CELL.key().u8(number).toArray();
  }

  private static byte[] value(int size) {
    byte[] value = new byte[size];
    new Random(size).nextBytes(value);
    return value;
  }

  @Test
  void valuesOfAnySizeComeBackFromAChangelogOfSmallRecords() {
    int[] sizes = {0, PART - 1, PART, PART + 1, 5, 2 * PART, 3 * PART, 7};
    for (int i = 0; i < sizes.length; i++) {
      rows.insert(key(i), value(sizes[i]));
    }
    store.commit();
    store.wipe();

    LargeRows restored = new LargeRows(store.rows(), LIMIT);

    assertThat(store.changelog()).allMatch(change -> change.value().length <= PART);
    Iterator<StoredRow> scanned = restored.withPrefix(Table.CELL.key().toArray());
    for (int i = 0; i < sizes.length; i++) {
      assertThat(Arrays.mismatch(restored.get(key(i)), value(sizes[i]))).isEqualTo(-1);
      assertThat(Arrays.mismatch(scanned.next().value(), value(sizes[i]))).isEqualTo(-1);
    }
    assertThat(scanned).isExhausted();
  }

  @Test
  void replacingAndDeletingLeaveNoPartBehind() {
    rows.put(key(1), value(3 * PART));
    rows.put(key(1), value(PART + 1));
    rows.put(key(2), value(2 * PART));
    rows.put(key(2), value(PART));

    assertThat(rows.get(key(1))).hasSize(PART + 1);
    assertThat(rows.get(key(2))).hasSize(PART);
    rows.delete(key(1));
    assertThat(store.tablesInUse()).containsExactly(Table.CELL);
  }

  @Test
  void aValuePastTheLimitIsRefusedAndTheOldOneStaysWhole() {
    rows.put(key(1), value(2 * PART));

    assertThatThrownBy(() -> rows.put(key(1), new byte[5 * PART]))
        .hasMessageContaining("--maxElementBytes");
    assertThat(rows.get(key(1))).hasSize(2 * PART);
  }
}
