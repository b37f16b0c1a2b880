package dev.millrace.internal.trigger;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.binding.TopicBindings;
import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.flow.FlowBoard;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shuffle.Frame;
import dev.millrace.internal.shuffle.FrameReceiver;
import dev.millrace.internal.shuffle.ReceivingOperator;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.shuffle.Tasks;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredRow;
import dev.millrace.internal.store.Table;
import dev.millrace.internal.task.Application;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.ManualTaskClock;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import dev.millrace.internal.window.Reduction;
import dev.millrace.internal.window.TriggeredOperator;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.UUID;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.SimpleFunction;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.PaneInfo;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowingStrategy;

/** The task behind the shuffle of one GroupByKey or Sum, with rows on the heap and no Kafka. */
final class WindowTask {
  final Tasks.HeapRows rows = new Tasks.HeapRows();
  final ManualTaskClock clock = new ManualTaskClock(1000);
  final List<String> panes = new ArrayList<>();

  private final Plan plan;
  private final Step.Receiving step;
  private final RunCoding coding;
  private final Application application;
  private TaskContext task;
  private ReceivingOperator operator;
  private FrameReceiver receiver;
  private long droppedBefore;
  private long outputWatermark = Watermarks.START;
  private long turnNanos = 1;

  /** An element, and the unit to which it belongs. */
  record Input(WindowedValue<KV<String, Long>> element, long unit) {}

  static Plan plan(WindowingStrategy<?, ?> windowing, boolean sums) {
    Pipeline pipeline = Pipeline.create();
    PCollection<KV<String, Long>> input =
        pipeline
            .apply(Impulse.create())
            .apply(MapElements.via(new Pairs()))
            .setWindowingStrategyInternal(windowing);
    if (sums) {
      input.apply(Sum.longsPerKey());
    } else {
      input.apply(GroupByKey.create());
    }
    return Plan.of(pipeline, TopicBindings.NONE);
  }

  private static final class Pairs extends SimpleFunction<byte[], KV<String, Long>> {
    @Override
    public KV<String, Long> apply(byte[] input) {
      return KV.of("", 0L);
    }
  }

  WindowTask(Plan plan, boolean quick) {
    this.plan = plan;
    step = (Step.Receiving) plan.stages().get(1).steps().get(0);
    coding = RunCoding.of(step.shuffle(), ValueCoders.UNCHANGED);
    Layout layout = new Layout("app", new UUID(0, 0), 1, Map.of());
    Map<String, Object> answers =
        Map.of(
            "flow",
            new FlowBoard(plan, layout, () -> 0),
            "plan",
            plan,
            "layout",
            layout,
            "coders",
            ValueCoders.UNCHANGED,
            "maxElementBytes",
            64L << 20,
            "clock",
            clock);
    application =
        (Application)
            Proxy.newProxyInstance(
                Application.class.getClassLoader(),
                new Class<?>[] {Application.class},
                (proxy, method, arguments) ->
                    requireNonNull(answers.get(method.getName()), method.getName()));
    open(quick);
  }

  private void open(boolean quick) {
    task = new TaskContext(application, plan.stages().get(1), 0, rows, record -> {});
    Reduction reduction =
        step instanceof Step.Reduce reduce
            ? Reduction.combining(task, reduce)
            : Reduction.grouping(task, (Step.Group) step);
    Edge output = new Edge();
    output.connect(
        new Operator(task, "Panes") {
          @Override
          protected void receive(WindowedValue<Object> pane) {
            panes.add(describe(pane));
          }
        });
    operator =
        quick
            ? new PaneOperator(task, step, reduction, output)
            : new TriggeredOperator(task, step, reduction, output);
    receiver = new FrameReceiver(task, operator);
  }

  private static String describe(WindowedValue<Object> pane) {
    KV<?, ?> pair = (KV<?, ?>) pane.getValue();
    Object value = pair.getValue();
    if (value instanceof Iterable<?> group) {
      List<Long> sorted = new ArrayList<>();
      group.forEach(each -> sorted.add((Long) each));
      Collections.sort(sorted);
      value = sorted;
    }
    BoundedWindow window = pane.getWindows().iterator().next();
    long start = window instanceof IntervalWindow span ? span.start().getMillis() : 0;
    PaneInfo info = pane.getPaneInfo();
    return String.join(
        " ",
        pair.getKey() + "=" + value,
        "in " + start + ".." + window.maxTimestamp().getMillis(),
        "at " + pane.getTimestamp().getMillis(),
        info.getTiming() + " " + info.getIndex() + "/" + info.getNonSpeculativeIndex(),
        (info.isFirst() ? "first" : "-") + (info.isLast() ? "last" : "-"),
        pane.causedByDrain().name());
  }

  /** Ends the bundle, and goes on from the rows alone. */
  void restart(boolean quick) {
    endBundle();
    droppedBefore += task.dropped();
    open(quick);
    assertThat(operator.resume(Watermarks.END))
        .as("the time before which the next step takes a pane for late")
        .isGreaterThanOrEqualTo(outputWatermark);
  }

  /** Makes each turn stop after its first step, or never. */
  void shortTurns(boolean areShort) {
    turnNanos = areShort ? 0 : 1;
  }

  /** Takes one step of what must precede further input. */
  void catchUpBriefly() {
    task.setTime(0);
    operator.catchUp();
  }

  void send(List<Input> inputs, OptionalLong watermark, boolean draining) {
    RunWriter run = new RunWriter(coding);
    for (Input input : inputs) {
      KV<String, Long> pair = input.element().getValue();
      Object value = step instanceof Step.Reduce ? new long[] {pair.getValue()} : pair.getValue();
      run.add(
          input.element(),
          input.unit(),
          new ByteWriter().value(requireNonNull(coding.key()), pair.getKey()),
          new ByteWriter().value(coding.value(), value));
    }
    ByteReader entries = new ByteReader(run.bytes().toArray());
    byte[] frame = new Frame(Frame.ALL_SENDERS, 0, draining, false, 0, watermark, entries).encode();
    settle();
    for (boolean done = false; !done; work()) {
      task.setTime(turnNanos);
      done = receiver.receive(frame);
    }
    settle();
  }

  /** Gives the operator turns for as long as it asks for them. */
  void settle() {
    do {
      do {
        task.setTime(turnNanos);
      } while (!operator.catchUp());
      work();
      endBundle();
    } while (operator.dueIn() <= 0);
  }

  /** This turn is never short, as the engines differ in their order among equal deadlines. */
  private void work() {
    task.setTime(1);
    operator.work();
  }

  private void endBundle() {
    operator.endBundle(Watermarks.END);
    outputWatermark = Math.max(outputWatermark, operator.outputWatermark());
    task.storage().garbage().collect(() -> true);
  }

  long outputWatermark() {
    return outputWatermark;
  }

  long dropped() {
    return droppedBefore + task.dropped();
  }

  static List<String> hex(Rows rows, Table table) {
    List<String> found = new ArrayList<>();
    HexFormat hex = HexFormat.of();
    rows.withPrefix(table.key().toArray())
        .forEachRemaining(
            row -> found.add(hex.formatHex(row.key()) + "=" + hex.formatHex(row.value())));
    return found;
  }

  List<StoredRow> rowsOf(Table table) {
    List<StoredRow> found = new ArrayList<>();
    rows.withPrefix(table.key().toArray()).forEachRemaining(found::add);
    return found;
  }
}
