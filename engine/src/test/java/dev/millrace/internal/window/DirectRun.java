package dev.millrace.internal.window;

import dev.millrace.internal.binding.TopicBindings;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.plan.OptionalLayout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.StoredNames;
import dev.millrace.internal.shuffle.FrameReceiver;
import dev.millrace.internal.shuffle.SendOperator;
import dev.millrace.internal.shuffle.Tasks;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.ManualTaskClock;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.task.Watermarks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;
import org.joda.time.Instant;

/** The operators from Window.into to a pane, on both sides of a shuffle of one partition. */
final class DirectRun {
  final Tasks.HeapRows rows = new Tasks.HeapRows();

  /** These are the elements that went into the shuffle. */
  final List<WindowedValue<Object>> shuffled = new ArrayList<>();

  /** These are the panes of the bundles that have ended. */
  final List<WindowedValue<Object>> panes = new ArrayList<>();

  long dropped;

  private final Tasks tasks;
  private final Tasks withoutSlices;
  private final TaskContext sender;
  private final List<Operator> sending = new ArrayList<>();
  private final Edge input = new Edge();
  private TaskContext receiver;
  private DirectOperator direct;
  private FrameReceiver frames;

  DirectRun(
      Window<KV<String, String>> window,
      PTransform<PCollection<KV<String, String>>, ?> keyed,
      long bufferBytes) {
    Pipeline pipeline = Pipeline.create();
    pipeline
        .apply(Impulse.create())
        .apply(
            MapElements.into(
                    TypeDescriptors.kvs(TypeDescriptors.strings(), TypeDescriptors.strings()))
                .via(unused -> KV.of("", "")))
        .apply(window)
        .apply("Keyed", keyed);
    tasks = new Tasks(Plan.of(pipeline, TopicBindings.NONE), 1, bufferBytes);
    Set<String> all = Set.of(tasks.open(1, new Tasks.HeapRows()).stage().steps().get(0).name());
    StoredNames names =
        new StoredNames(
            Map.of(),
            Map.of(),
            Map.of(),
            all.stream()
                .collect(Collectors.toMap(name -> name, name -> Set.of(OptionalLayout.SLICES))));
    withoutSlices = new Tasks(Plan.of(pipeline, TopicBindings.NONE, names), 1, bufferBytes);
    sender = tasks.open(0, new Tasks.HeapRows());
    Edge last = input;
    for (Step step : sender.stage().steps()) {
      Edge next = new Edge();
      if (step instanceof Step.Assign assign) {
        sending.add(new AssignOperator(sender, assign, next));
      } else if (step instanceof Step.PreCombine combine) {
        sending.add(new PreCombineOperator(sender, combine, next));
      } else if (step instanceof Step.Send send) {
        last.connect(observer(sender, shuffled::add));
        sending.add(new SendOperator(sender, send));
      } else {
        continue;
      }
      last.connect(sending.get(sending.size() - 1));
      last = next;
    }
    restart();
  }

  private static Operator observer(TaskContext task, Consumer<WindowedValue<Object>> seen) {
    return new Operator(task, "Observe") {
      @Override
      protected void receive(WindowedValue<Object> element) {
        seen.accept(element);
      }
    };
  }

  /** Opens the receiver anew on its rows. Its bundle must have ended. */
  void restart() {
    open(tasks);
  }

  /** Makes the receiver store each window whole until its next restart, as the release does. */
  void startWithoutSlices() {
    open(withoutSlices);
  }

  private void open(Tasks application) {
    receiver = application.open(1, rows);
    Step.Receiving step = (Step.Receiving) receiver.stage().steps().get(0);
    Edge output = new Edge();
    output.connect(observer(receiver, panes::add));
    Reduction reduction =
        step instanceof Step.Reduce reduce
            ? Reduction.combining(receiver, reduce)
            : Reduction.grouping(receiver, (Step.Group) step);
    direct = new DirectOperator(receiver, step, reduction, output);
    frames = new FrameReceiver(receiver, direct);
  }

  void send(String key, String value, long time) {
    sender.nextUnit();
    input.emit(
        WindowedValues.timestampedValueInGlobalWindow(
            KV.of(key, value), Instant.ofEpochMilli(time)));
  }

  void resumeSender(long watermark) {
    sending.forEach(operator -> operator.resume(watermark));
  }

  void endSendersBundle(long watermark) {
    ((ManualTaskClock) sender.clock()).advance(60_000);
    sending.forEach(operator -> operator.endBundle(watermark));
  }

  /** Lets the receiver take all frames, in turns of some units, with an action after each turn. */
  void deliver(IntSupplier units, Runnable betweenTurns) {
    for (byte[] frame : tasks.takeSent()) {
      for (boolean taken = false, done = false; !done; betweenTurns.run()) {
        receiver.setTime(1);
        receiver.stopAtUnit(receiver.unit() + units.getAsInt());
        long before = receiver.dropped();
        taken = taken || frames.receive(frame);
        dropped += receiver.dropped() - before;
        done = taken && direct.catchUp();
      }
    }
  }

  void deliver() {
    deliver(() -> Integer.MAX_VALUE, () -> {});
  }

  /** Ends the receiver's bundle, after its panes have been read, and returns its watermark. */
  long endReceiversBundle(Consumer<WindowedValue<KV<String, Object>>> reader) {
    direct.endBundle(Watermarks.END);
    panes.forEach(pane -> reader.accept(Untyped.cast(pane)));
    panes.clear();
    receiver.storage().garbage().collect(() -> true);
    return direct.outputWatermark();
  }

  List<KV<BoundedWindow, Iterable<?>>> peek(String key) {
    List<KV<BoundedWindow, Iterable<?>>> found = new ArrayList<>();
    direct.peek(
        ByteWriter.encode(StringUtf8Coder.of(), key),
        Integer.MAX_VALUE,
        (window, values) -> found.add(KV.of(window, values)));
    return found;
  }
}
