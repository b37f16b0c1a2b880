package dev.millrace.internal.state;

import java.util.List;
import java.util.Optional;
import java.util.stream.StreamSupport;
import org.apache.beam.runners.core.StateInternals;
import org.apache.beam.runners.core.StateNamespace;
import org.apache.beam.runners.core.StateTags;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.coders.VarIntCoder;
import org.apache.beam.sdk.state.BagState;
import org.apache.beam.sdk.state.CombiningState;
import org.apache.beam.sdk.state.MapState;
import org.apache.beam.sdk.state.MultimapState;
import org.apache.beam.sdk.state.OrderedListState;
import org.apache.beam.sdk.state.SetState;
import org.apache.beam.sdk.state.State;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.state.WatermarkHoldState;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.windowing.TimestampCombiner;
import org.apache.beam.sdk.values.TimestampedValue;
import org.joda.time.Duration;
import org.joda.time.Instant;

/** For each kind of state: how a model test changes it, and all that it can see of it. */
enum StateKind {
  VALUE(StateSpecs.value(StringUtf8Coder.of())) {
    @Override
    Object change(State state, int x, int y) {
      StateKind.<ValueState<String>>as(state).write(y % 7 == 0 ? null : TaskState.text(x % 9));
      return "";
    }

    @Override
    Object look(State state, int x) {
      return Optional.ofNullable(StateKind.<ValueState<String>>as(state).read());
    }
  },
  BAG(StateSpecs.bag(StringUtf8Coder.of())) {
    @Override
    Object change(State state, int x, int y) {
      StateKind.<BagState<String>>as(state).add(TaskState.text(x % 9));
      return "";
    }

    @Override
    Object look(State state, int x) {
      BagState<String> bag = as(state);
      return List.of(list(bag.read()), bag.isEmpty().read());
    }
  },
  SET(StateSpecs.set(StringUtf8Coder.of())) {
    @Override
    Object change(State state, int x, int y) {
      SetState<String> set = as(state);
      switch (y % 3) {
        case 0 -> set.remove(member(x));
        case 1 -> set.add(member(x));
        default -> {
          return set.addIfAbsent(member(x)).read();
        }
      }
      return "";
    }

    @Override
    Object look(State state, int x) {
      SetState<String> set = as(state);
      return List.of(sorted(set.read()), set.contains(member(x)).read(), set.isEmpty().read());
    }
  },
  MAP(StateSpecs.map(StringUtf8Coder.of(), VarIntCoder.of())) {
    @Override
    Object change(State state, int x, int y) {
      MapState<String, Integer> map = as(state);
      switch (y % 3) {
        case 0 -> map.remove(member(x));
        case 1 -> map.put(member(x), y);
        default -> {
          return Optional.ofNullable(map.putIfAbsent(member(x), y).read());
        }
      }
      return "";
    }

    @Override
    Object look(State state, int x) {
      MapState<String, Integer> map = as(state);
      return List.of(
          sorted(map.entries().read()),
          sorted(map.keys().read()),
          sorted(map.values().read()),
          map.getOrDefault(member(x), -1).read(),
          map.isEmpty().read());
    }
  },
  MULTIMAP(StateSpecs.multimap(StringUtf8Coder.of(), VarIntCoder.of())) {
    @Override
    Object change(State state, int x, int y) {
      MultimapState<String, Integer> map = as(state);
      if (y % 8 == 0) {
        map.remove(member(x % 6));
      } else {
        map.put(member(x % 6), y % 5);
      }
      return "";
    }

    @Override
    Object look(State state, int x) {
      MultimapState<String, Integer> map = as(state);
      return List.of(
          sorted(map.entries().read()),
          sorted(map.keys().read()),
          list(map.get(member(x % 6)).read()),
          map.containsKey(member(x % 6)).read(),
          map.isEmpty().read());
    }
  },
  ORDERED_LIST(StateSpecs.orderedList(VarIntCoder.of())) {
    @Override
    Object change(State state, int x, int y) {
      OrderedListState<Integer> list = as(state);
      if (y % 8 == 0) {
        list.clearRange(time(x), time(x).plus(Duration.millis(y % 7)));
      } else {
        list.add(TimestampedValue.of(y, time(x)));
      }
      return "";
    }

    @Override
    Object look(State state, int x) {
      OrderedListState<Integer> list = as(state);
      return List.of(
          list(list.read()),
          list(list.readRange(time(x), time(x).plus(Duration.millis(x % 11)))),
          list.isEmpty().read());
    }
  },
  COMBINING(
      StateSpecs.combining(
          Sum.ofIntegers().getAccumulatorCoder(null, VarIntCoder.of()), Sum.ofIntegers())) {
    @Override
    Object change(State state, int x, int y) {
      CombiningState<Integer, int[], Integer> sum = as(state);
      if (y % 2 == 0) {
        sum.add(x);
      } else {
        sum.addAccum(new int[] {x});
      }
      return "";
    }

    @Override
    Object look(State state, int x) {
      CombiningState<Integer, int[], Integer> sum = as(state);
      return List.of(sum.read(), sum.getAccum()[0], sum.isEmpty().read());
    }
  },
  EARLIEST_HOLD(StateSpecs.watermarkStateInternal(TimestampCombiner.EARLIEST)),
  LATEST_HOLD(StateSpecs.watermarkStateInternal(TimestampCombiner.LATEST));

  @SuppressWarnings("ImmutableEnumChecker")
  private final StateSpec<?> spec;

  StateKind(StateSpec<?> spec) {
    this.spec = spec;
  }

  State in(StateInternals state, StateNamespace namespace) {
    return state.state(namespace, StateTags.tagForSpec(name(), spec));
  }

  /** Returns what the change answered. This one is for the holds. */
  Object change(State state, int x, int y) {
    ((WatermarkHoldState) state).add(time(x));
    return "";
  }

  Object look(State state, int x) {
    WatermarkHoldState hold = (WatermarkHoldState) state;
    return List.of(Optional.ofNullable(hold.read()), hold.isEmpty().read());
  }

  @SuppressWarnings("unchecked")
  private static <T> T as(State state) {
    return (T) state;
  }

  private static String member(int x) {
    return TaskState.text(x % 150);
  }

  private static Instant time(int x) {
    return new Instant(x % 40 - 20);
  }

  private static List<?> list(Iterable<?> values) {
    return StreamSupport.stream(values.spliterator(), false).toList();
  }

  private static List<String> sorted(Iterable<?> values) {
    return list(values).stream().map(String::valueOf).sorted().toList();
  }
}
