package dev.millrace.internal.inspect;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteKey;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.task.Untyped;
import dev.millrace.query.KeyState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.VoidCoder;
import org.apache.beam.sdk.state.State;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.reflect.DoFnSignature;
import org.apache.beam.sdk.transforms.reflect.DoFnSignatures;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** Knows the coders and the cells of a step that keeps state by key. It is thread-safe. */
public final class KeyedStep {
  /** The one cell of a GroupByKey or a Combine has this id, which no DoFn can declare. */
  static final String WINDOW_VALUE = "millrace:window-value";

  private final Stage stage;
  private final Step.Receiving step;
  private final Map<String, CellType> cells = new TreeMap<>();

  /** Describes the first step of a stage for which {@link #isKeyed} holds. */
  public KeyedStep(Stage stage, ValueCoders coders) {
    this.stage = stage;
    this.step = (Step.Receiving) stage.steps().get(0);
    Coder<Object> values = Untyped.cast(step.shuffle().valueCoder());
    if (step instanceof Step.Stateful stateful) {
      DoFn<?, ?> fn = stateful.fn().fn();
      for (DoFnSignature.StateDeclaration cell :
          DoFnSignatures.signatureForDoFn(fn).stateDeclarations().values()) {
        StateSpec<State> spec = Untyped.cast(DoFnSignatures.getStateSpecOrThrow(cell, fn));
        cells.put(cell.id(), CellType.declared(cell.id(), spec, coders));
      }
    } else if (step instanceof Step.Reduce reduce) {
      cells.put(WINDOW_VALUE, CellType.ofCombine(Untyped.cast(reduce.fn()), values, coders));
    } else {
      cells.put(WINDOW_VALUE, CellType.ofGroup(values, coders));
    }
  }

  /** Returns whether a stage begins with a GroupByKey, a Combine or a stateful ParDo. */
  public static boolean isKeyed(Stage stage) {
    Step first = stage.steps().get(0);
    return first instanceof Step.Group
        || first instanceof Step.Reduce
        || first instanceof Step.Stateful;
  }

  /**
   * Returns the keyed stage that a user means: the one of that name, or the only one inside the
   * transform of that name.
   *
   * @throws IllegalArgumentException if there is none, or several
   */
  public static Stage find(Plan plan, String name) {
    List<Stage> keyed = plan.stages().stream().filter(KeyedStep::isKeyed).toList();
    List<Stage> found = keyed.stream().filter(stage -> stage.name().equals(name)).toList();
    if (found.isEmpty()) {
      found = keyed.stream().filter(stage -> stage.name().startsWith(name + "/")).toList();
    }
    if (found.size() == 1) {
      return found.get(0);
    }
    throw new IllegalArgumentException(
        "'%s' names %s GroupByKey, Combine or stateful ParDo. Choose from %s."
            .formatted(
                name,
                found.isEmpty() ? "no" : "more than one",
                (found.isEmpty() ? keyed : found).stream().map(Stage::name).toList()));
  }

  public Stage stage() {
    return stage;
  }

  Step.Receiving step() {
    return step;
  }

  Map<String, CellType> cells() {
    return cells;
  }

  Coder<BoundedWindow> windowCoder() {
    return RunCoding.windowCoder(step.shuffle().windowing());
  }

  /** Returns the coder of the keys. A step whose elements have no key keeps all under null. */
  public Coder<Object> keyCoder() {
    Coder<?> coder = step.shuffle().keyCoder();
    return Untyped.cast(coder == null ? VoidCoder.of() : coder);
  }

  /**
   * Encodes a key as the pipeline does.
   *
   * @throws IllegalArgumentException if the step's keys are of another type
   */
  public byte[] encodeKey(@Nullable Object key) {
    try {
      return ByteWriter.encode(keyCoder(), key);
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "The keys of '%s' have the coder %s, which cannot encode this %s."
              .formatted(stage.name(), keyCoder(), key == null ? "null" : key.getClass().getName()),
          e);
    }
  }

  /** Returns the number of the task that owns a key. */
  public int partition(byte[] key, Layout layout) {
    return Math.floorMod(ByteKey.hash(key, key.length), layout.tasks(stage));
  }

  /** Decodes an answer. This runs the user's coders, and extracts the outputs of CombineFns. */
  public KeyState decode(EncodedKeyState encoded) {
    Map<String, Map<BoundedWindow, Object>> byId = new TreeMap<>();
    cells.keySet().forEach(id -> byId.put(id, new LinkedHashMap<>()));
    for (EncodedKeyState.Cell cell : encoded.cells()) {
      CellType type = cells.get(cell.id());
      // While new code is rolled out, the owner may declare a cell that this instance does not.
      if (type != null) {
        List<Object> items = new ArrayList<>();
        cell.items().forEach(item -> items.add(ByteReader.decode(type.coder(), item)));
        requireNonNull(byId.get(cell.id()))
            .put(window(cell.window()), type.assembler().apply(items));
      }
    }
    Map<BoundedWindow, Object> windows = byId.remove(WINDOW_VALUE);
    return new KeyState(
        windows == null ? Map.of() : windows,
        new TreeMap<>(byId),
        encoded.timers().stream()
            .sorted(Comparator.comparingLong(EncodedKeyState.Timer::time))
            .map(this::timer)
            .toList(),
        encoded.truncated());
  }

  private KeyState.Timer timer(EncodedKeyState.Timer timer) {
    return new KeyState.Timer(
        window(timer.window()),
        timer.id(),
        timer.family(),
        timer.domain(),
        Instant.ofEpochMilli(timer.time()),
        Instant.ofEpochMilli(timer.outputTime()));
  }

  private BoundedWindow window(byte[] encoded) {
    return ByteReader.decode(windowCoder(), encoded);
  }
}
