package dev.millrace.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

class RowStoreModelTest {
  @Provide
  Arbitrary<List<Move>> moves() {
    return Move.runs(500);
  }

  @Property(tries = 20, seed = "1", shrinking = ShrinkingMode.OFF)
  void holdsWhatASortedMapHoldsThroughCommitsAbortsAndRestores(
      @ForAll("moves") List<Move> moves, @ForAll boolean tiny) {
    try (LoggedStore store =
        new LoggedStore(tiny ? LoggedStore.TINY_HEAP : LoggedStore.AMPLE_HEAP)) {
      Run run = new Run(store);
      moves.forEach(run::make);
      store.commit();
      store.wipe();
      run.compare(Table.CELL, 0, 1000);
      run.compare(Table.ENTRY, 0, 1000);
    }
  }

  private static final class Run {
    private final LoggedStore store;
    private NavigableMap<ByteKey, ByteKey> model = new TreeMap<>();
    private NavigableMap<ByteKey, ByteKey> committed = new TreeMap<>();

    Run(LoggedStore store) {
      this.store = store;
    }

    void make(Move move) {
      Table table = move.x() % 2 == 0 ? Table.CELL : Table.ENTRY;
      int number = move.x() / 2 % 120;
      if (move.action() < 35) {
        put(key(table, number), move.y());
      } else if (move.action() < 40) {
        IntStream.range(0, 40).forEach(i -> put(key(table, number + i), move.y() + i));
      } else if (move.action() < 60) {
        delete(key(table, number));
      } else if (move.action() < 63) {
        IntStream.range(0, 40).forEach(i -> delete(key(table, number + i)));
      } else if (move.action() < 80) {
        ByteKey expected = model.get(new ByteKey(key(table, number)));
        assertThat(store.rows().get(key(table, number)))
            .isEqualTo(expected == null ? null : expected.bytes());
      } else if (move.action() < 90) {
        compare(table, number, number + move.y() % 100);
      } else if (move.action() < 98) {
        commit(move.y() % 4);
      } else {
        restart(move.y() % 5);
      }
    }

    private void put(byte[] key, int size) {
      byte[] value = new byte[size % 10 == 0 ? 0 : size];
      Arrays.fill(value, (byte) size);
      if (model.put(new ByteKey(key), new ByteKey(value)) == null && size % 3 > 0) {
        store.rows().insert(key, value);
      } else {
        store.rows().put(key, value);
      }
    }

    private void delete(byte[] key) {
      model.remove(new ByteKey(key));
      store.rows().delete(key);
    }

    private void commit(int way) {
      switch (way) {
        case 0 -> store.commitWithoutCheckpoint();
        case 1 -> store.commitMuchLater();
        default -> store.commit();
      }
      committed = new TreeMap<>(model);
    }

    private void restart(int way) {
      store.compact();
      switch (way) {
        case 0 -> store.wipe();
        case 1 -> store.moveBack();
        case 2 -> {
          store.rows().logChanges();
          store.reopen();
        }
        case 3 -> {
          commit(2);
          store.reopen();
        }
        default -> store.reopen();
      }
      model = new TreeMap<>(committed);
    }

    void compare(Table table, int from, int to) {
      List<Map.Entry<ByteKey, ByteKey>> found = new ArrayList<>();
      store
          .rows()
          .range(key(table, from), key(table, to))
          .forEachRemaining(
              row -> found.add(Map.entry(new ByteKey(row.key()), new ByteKey(row.value()))));
      assertThat(found)
          .isEqualTo(
              List.copyOf(
                  model
                      .subMap(new ByteKey(key(table, from)), new ByteKey(key(table, to)))
                      .entrySet()));
    }

    private static byte[] key(Table table, int number) {
      return table.key().sortable(number).toArray();
    }
  }
}
