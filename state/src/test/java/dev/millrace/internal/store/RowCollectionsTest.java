package dev.millrace.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteWriter;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RowCollectionsTest {
  private final LoggedStore store = new LoggedStore(64 << 10);

  @AfterEach
  void close() {
    store.close();
  }

  private void commitAndReopen() {
    store.commit();
    store.reopen();
  }

  @Test
  void aHeapKnowsItsLeastKeyWhileItGrowsPastWhatItKeepsAndShrinks() {
    byte[] prefix = Table.HOLD.key().u8(255).toArray();
    store.rows().put(Table.QUEUE.key().toArray(), new byte[0]);
    RowHeap heap = new RowHeap(store.rows(), prefix);
    NavigableSet<ByteKey> model = new TreeSet<>();
    Random random = new Random(1);

    for (int i = 0; i < 12_000 || !model.isEmpty(); i++) {
      byte[] key = new ByteWriter().raw(prefix).sortable(random.nextInt(20_000)).toArray();
      if (i >= 12_000 || i % 5 == 4) {
        heap.delete(model.pollFirst().bytes());
      } else if (model.add(new ByteKey(key))) {
        heap.insert(key, new byte[0]);
      } else {
        model.remove(new ByteKey(key));
        heap.delete(key);
      }
      if (i == 8000) {
        commitAndReopen();
        heap = new RowHeap(store.rows(), prefix);
      }
      assertThat(heap.leastKey()).isEqualTo(model.isEmpty() ? null : model.first().bytes());
    }
  }

  @Test
  void queuesKeepTheirOrderAcrossAReopenAndLeaveNothingWhenEmpty() {
    RowQueue queue = new RowQueue(store.rows(), new byte[] {1});
    RowQueue other = new RowQueue(store.rows(), new byte[] {1, 0});
    for (byte i = 0; i < 4; i++) {
      queue.add(new byte[] {i});
    }
    other.add(new byte[] {50});
    queue.removeFirst();
    queue.replaceFirst(new byte[] {9});
    other.removeFirst();
    commitAndReopen();

    RowQueue reopened = new RowQueue(store.rows(), new byte[] {1});
    assertThat(reopened.size()).isEqualTo(3);
    ByteWriter items = new ByteWriter();
    for (; !reopened.isEmpty(); reopened.removeFirst()) {
      items.raw(reopened.peek());
    }
    assertThat(items.toArray()).containsExactly(9, 2, 3);
    assertThat(store.tablesInUse()).isEmpty();
  }

  @Test
  void garbageGoesInSlicesAcrossAReopenAndSparesItsNeighbours() {
    for (int id = 1; id <= 3; id++) {
      for (int i = 0; i < 100; i++) {
        store.rows().insert(Table.ENTRY.key().u8(id).u8(i).toArray(), new byte[0]);
      }
    }
    Garbage garbage = new Garbage(store.rows());
    for (int id : new int[] {3, 1, 3}) {
      garbage.add(Table.ENTRY.key().u8(id).toArray());
    }

    AtomicInteger budget = new AtomicInteger(30);
    garbage.collect(() -> budget.getAndDecrement() > 0);
    assertThat(store.rows().withPrefix(Table.ENTRY.key().toArray())).toIterable().hasSize(270);
    commitAndReopen();
    Garbage reopened = new Garbage(store.rows());
    while (!reopened.isEmpty()) {
      reopened.collect(() -> false);
    }

    assertThat(store.rows().withPrefix(Table.ENTRY.key().toArray()))
        .toIterable()
        .hasSize(100)
        .allMatch(row -> row.key()[2] == 2);
    assertThat(store.tablesInUse()).containsExactly(Table.ENTRY);
  }
}
