package dev.millrace.internal.inspect;

import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.Iterators;
import dev.millrace.internal.task.Untyped;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.beam.runners.core.StateTag;
import org.apache.beam.runners.core.StateTags;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.CombiningState;
import org.apache.beam.sdk.state.MapState;
import org.apache.beam.sdk.state.MultimapState;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.state.SetState;
import org.apache.beam.sdk.state.State;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Combine.CombineFn;
import org.apache.beam.sdk.util.SerializableUtils;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.TimestampedValue;

/**
 * Treats any kind of Beam state as a list of items that have one coder.
 *
 * @param reader lists the items of a state that is bound to {@code tag}
 * @param assembler makes of the items what the user is given
 */
record CellType(
    StateTag<State> tag,
    Coder<Object> coder,
    Function<State, Iterable<?>> reader,
    Function<List<Object>, Object> assembler) {

  /** Beam's {@code SystemReduceFn} keeps a window's values under this id, which is stored. */
  private static final String BUFFER = "buf";

  /** Describes a cell that a DoFn declares. */
  static CellType declared(String id, StateSpec<State> spec, ValueCoders coders) {
    return spec.match(new Kinds(StateTags.tagForSpec(id, spec), coders));
  }

  /** Describes the cell in which a window of a GroupByKey keeps its values. */
  static CellType ofGroup(Coder<?> coder, ValueCoders coders) {
    return buffer(StateTags.bag(BUFFER, coder), coders);
  }

  /** Describes the cell in which a window of a Combine keeps its accumulator. */
  static CellType ofCombine(CombineFn<?, Object, ?> fn, Coder<Object> coder, ValueCoders coders) {
    return buffer(StateTags.combiningValue(BUFFER, coder, fn), coders);
  }

  private static CellType buffer(StateTag<?> tag, ValueCoders coders) {
    return tag.getSpec()
        .match(new Kinds(Untyped.cast(StateTags.makeSystemTagInternal(tag)), coders));
  }

  private record Kinds(StateTag<State> tag, ValueCoders coders)
      implements StateSpec.Cases<CellType> {
    private CellType of(
        Coder<?> coder,
        Function<State, Iterable<?>> reader,
        Function<List<Object>, Object> assembler) {
      return new CellType(tag, Untyped.cast(coder), reader, assembler);
    }

    @Override
    public CellType dispatchValue(Coder<?> coder) {
      return of(
          coders.stored(coder),
          state -> Stream.ofNullable(((ValueState<?>) state).read()).toList(),
          items -> items.get(0));
    }

    @Override
    public CellType dispatchBag(Coder<?> coder) {
      return of(coders.stored(coder), state -> ((BagState<?>) state).read(), items -> items);
    }

    @Override
    public CellType dispatchOrderedList(Coder<?> coder) {
      return of(
          TimestampedValue.TimestampedValueCoder.of(coders.stored(coder)),
          state -> ((OrderedListState<?>) state).read(),
          items -> items);
    }

    @Override
    public CellType dispatchCombining(CombineFn<?, ?, ?> fn, Coder<?> coder) {
      return of(
          coders.stored(coder),
          state -> accumulator((CombiningState<?, ?, ?>) state),
          items -> {
            // Any thread may ask, and a CombineFn need not be thread-safe.
            CombineFn<?, Object, Object> own = Untyped.cast(SerializableUtils.clone(fn));
            return own.extractOutput(
                items.size() == 1 ? items.get(0) : own.mergeAccumulators(items));
          });
    }

    private static List<?> accumulator(CombiningState<?, ?, ?> state) {
      return state.isEmpty().read() ? List.of() : Collections.singletonList(state.getAccum());
    }

    @Override
    public CellType dispatchSet(Coder<?> coder) {
      return of(coder, state -> ((SetState<?>) state).read(), LinkedHashSet::new);
    }

    @Override
    public CellType dispatchMap(Coder<?> keys, Coder<?> values) {
      return of(
          KvCoder.of(keys, coders.stored(values)),
          state -> pairs(((MapState<?, ?>) state).entries().read()),
          items -> {
            Map<Object, Object> map = new LinkedHashMap<>();
            Untyped.<List<KV<?, ?>>>cast(items).forEach(kv -> map.put(kv.getKey(), kv.getValue()));
            return map;
          });
    }

    @Override
    public CellType dispatchMultimap(Coder<?> keys, Coder<?> values) {
      return of(
          KvCoder.of(keys, coders.stored(values)),
          state -> pairs(((MultimapState<?, ?>) state).entries().read()),
          items -> {
            Map<Object, List<Object>> map = new LinkedHashMap<>();
            for (KV<?, ?> pair : Untyped.<List<KV<?, ?>>>cast(items)) {
              map.computeIfAbsent(pair.getKey(), unused -> new ArrayList<>()).add(pair.getValue());
            }
            return map;
          });
    }

    private static Iterable<KV<?, ?>> pairs(Iterable<? extends Map.Entry<?, ?>> entries) {
      return () ->
          Iterators.map(entries.iterator(), entry -> KV.of(entry.getKey(), entry.getValue()));
    }
  }
}
