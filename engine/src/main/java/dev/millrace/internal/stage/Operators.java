package dev.millrace.internal.stage;

import dev.millrace.internal.metrics.TaskMetrics;
import dev.millrace.internal.parallel.FormerlyParallelOperator;
import dev.millrace.internal.parallel.ParallelParDoOperator;
import dev.millrace.internal.pardo.ParDoOperator;
import dev.millrace.internal.pardo.SplittableOperator;
import dev.millrace.internal.pardo.StatefulOperator;
import dev.millrace.internal.pardo.TaggedOutputs;
import dev.millrace.internal.plan.Flow;
import dev.millrace.internal.plan.OptionalLayout;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.Triggers;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.progress.TaskProgress.Branch;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.shuffle.ReceivingOperator;
import dev.millrace.internal.shuffle.RelayOperator;
import dev.millrace.internal.shuffle.SendOperator;
import dev.millrace.internal.source.Position;
import dev.millrace.internal.source.ReadOperator;
import dev.millrace.internal.source.ScriptOperator;
import dev.millrace.internal.source.StartOperator;
import dev.millrace.internal.source.WriteOperator;
import dev.millrace.internal.task.Edge;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import dev.millrace.internal.trigger.PaneOperator;
import dev.millrace.internal.view.PublishOperator;
import dev.millrace.internal.view.UpsertOperator;
import dev.millrace.internal.window.AssignOperator;
import dev.millrace.internal.window.DirectOperator;
import dev.millrace.internal.window.PreCombineOperator;
import dev.millrace.internal.window.Reduction;
import dev.millrace.internal.window.TriggeredOperator;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.function.ToLongFunction;
import org.apache.beam.sdk.values.WindowedValue;

/** The operators of a task, connected as its stage says. Each comes after those that feed it. */
final class Operators {
  private static final Comparator<Operator> BY_WATERMARK =
      Comparator.comparingLong(Operator::outputWatermark);

  /** An operator, and the operators from which it takes its input watermark. */
  private record Node(Operator operator, List<Operator> upstream) {}

  /** Runs a Flatten, by passing each element on. */
  private static final class MergeOperator extends Operator {
    private final Edge output;

    MergeOperator(TaskContext task, Step.Merge step, Edge output) {
      super(task, step.name());
      this.output = output;
    }

    @Override
    protected void receive(WindowedValue<Object> element) {
      output.emit(element);
    }
  }

  private final TaskContext task;
  private final TaskMetrics metrics;
  private final List<Node> nodes = new ArrayList<>();
  private final List<Operator> all = new ArrayList<>();
  private final Map<Flow, Edge> edges = new HashMap<>();

  Operators(TaskContext task, TaskMetrics metrics) {
    this.task = task;
    this.metrics = metrics;
  }

  /** Makes all operators. If one fails to open, the caller must still close those before it. */
  void open(Collection<Position> positions) {
    Map<Flow, Operator> producers = new HashMap<>();
    for (Step step : task.stage().steps()) {
      task.run(step.name(), () -> all.add(create(step, positions)));
      Operator operator = all.get(all.size() - 1);
      List<Operator> upstream = new ArrayList<>();
      for (Flow input : step.inputs()) {
        Operator producer = producers.get(input);
        if (producer != null) {
          upstream.add(producer);
          edge(input).connect(operator);
        }
      }
      step.outputs().forEach(output -> producers.put(output, operator));
      nodes.add(new Node(operator, upstream));
    }
    resume();
  }

  private void resume() {
    Map<Operator, Long> outputs = new HashMap<>();
    for (Node node : nodes) {
      long input = node.upstream.stream().mapToLong(outputs::get).min().orElse(Watermarks.END);
      task.run(node.operator.name(), () -> outputs.put(node.operator, node.operator.resume(input)));
    }
  }

  private Operator create(Step step, Collection<Position> positions) {
    List<Edge> outputs = step.outputs().stream().map(this::edge).toList();
    if (step instanceof Step.Calling calling) {
      TaggedOutputs tagged = new TaggedOutputs(calling.fn(), this::edge);
      if (step instanceof Step.Stateful stateful) {
        return new StatefulOperator(task, stateful, tagged);
      }
      return step instanceof Step.Splittable splittable
          ? new SplittableOperator(task, splittable, tagged)
          : stateless((Step.Call) step, tagged);
    } else if (step instanceof Step.Start start) {
      return new StartOperator(task, start, outputs.get(0));
    } else if (step instanceof Step.Script script) {
      return new ScriptOperator(task, script, outputs.get(0));
    } else if (step instanceof Step.Read read) {
      return new ReadOperator(task, read, positions, outputs);
    } else if (step instanceof Step.Write write) {
      return new WriteOperator(task, write, outputs);
    } else if (step instanceof Step.Merge merge) {
      return new MergeOperator(task, merge, outputs.get(0));
    } else if (step instanceof Step.Assign assign) {
      return new AssignOperator(task, assign, outputs.get(0));
    } else if (step instanceof Step.PreCombine combine) {
      return new PreCombineOperator(task, combine, outputs.get(0));
    } else if (step instanceof Step.Send send) {
      return new SendOperator(task, send);
    } else if (step instanceof Step.Group group) {
      return grouping(group, Reduction.grouping(task, group), outputs.get(0));
    } else if (step instanceof Step.Reduce reduce) {
      return grouping(reduce, Reduction.combining(task, reduce), outputs.get(0));
    } else if (step instanceof Step.Relay relay) {
      return new RelayOperator(task, relay, outputs.get(0));
    }
    Step.Publish publish = (Step.Publish) step;
    return publish.view().access() == ViewSpec.Access.LIVE
        ? new UpsertOperator(task, publish)
        : new PublishOperator(task, publish);
  }

  private Operator stateless(Step.Call step, TaggedOutputs outputs) {
    if (step.policy() != null) {
      return new ParallelParDoOperator(task, step, outputs, metrics);
    }
    return FormerlyParallelOperator.isNeeded(task, step)
        ? new FormerlyParallelOperator(task, step, outputs)
        : new ParDoOperator(task, step, outputs);
  }

  private Operator grouping(Step.Receiving step, Reduction reduction, Edge output) {
    if (task.application().plan().names().uses(step, OptionalLayout.WINDOW_ROWS)) {
      return new PaneOperator(task, step, reduction, output);
    }
    return Triggers.isDirect(step.shuffle().windowing())
        ? new DirectOperator(task, step, reduction, output)
        : new TriggeredOperator(task, step, reduction, output);
  }

  private Edge edge(Flow flow) {
    return edges.computeIfAbsent(flow, unused -> new Edge());
  }

  List<Operator> all() {
    return all;
  }

  /** Lets each operator catch up, and returns false if time ran out first. */
  boolean catchUp() {
    for (Operator operator : all) {
      if (!task.ask(operator.name(), operator::catchUp)) {
        return false;
      }
    }
    return true;
  }

  void work() {
    all.forEach(operator -> task.run(operator.name(), operator::work));
  }

  void endBundle() {
    for (Node node : nodes) {
      long input = Watermarks.END;
      for (Operator upstream : node.upstream) {
        input = Math.min(input, upstream.outputWatermark());
      }
      long watermark = input;
      task.run(node.operator.name(), () -> node.operator.endBundle(watermark));
      task.checkFailure();
    }
  }

  long least(ToLongFunction<Operator> dueIn) {
    long due = Operator.NEVER;
    for (Operator operator : all) {
      due = Math.min(due, dueIn.applyAsLong(operator));
    }
    return due;
  }

  /**
   * Returns the first of the operators with the least output watermark, which is the one that
   * causes it.
   */
  Operator slowest() {
    return Collections.min(all, BY_WATERMARK);
  }

  /**
   * Returns what keeps the watermark of the task's input shuffle where it is, if the task has such
   * a shuffle.
   */
  Hold inputHeldBy() {
    return all.get(0) instanceof ReceivingOperator receiving
        ? receiving.upstreamHeldBy()
        : Hold.NOTHING;
  }

  /**
   * Returns the watermark that goes to each downstream stage, by that stage's id. It leaves out
   * those that the {@link #slowest} operator holds.
   */
  Map<String, Branch> branches() {
    Operator slowest = slowest();
    Map<String, Operator> causes = new TreeMap<>();
    for (int i = 0; i < all.size(); i++) {
      if (task.stage().steps().get(i) instanceof Step.Send send) {
        causes.merge(send.shuffle().id(), causeOf(all.get(i)), BinaryOperator.minBy(BY_WATERMARK));
      }
    }
    Map<String, Branch> branches = new TreeMap<>();
    causes.forEach(
        (target, cause) -> {
          if (!cause.equals(slowest)) {
            branches.put(
                target,
                new Branch(
                    cause.outputWatermark(), cause.isDone() ? Hold.NOTHING : cause.heldBy()));
          }
        });
    return branches;
  }

  /** Returns the operator furthest upstream that has the given one's watermark. */
  private Operator causeOf(Operator operator) {
    return nodes.get(all.indexOf(operator)).upstream.stream()
        .min(BY_WATERMARK)
        .filter(upstream -> upstream.outputWatermark() <= operator.outputWatermark())
        .map(this::causeOf)
        .orElse(operator);
  }

  /** Returns the least watermark of what enters the task. */
  long inputWatermark() {
    return nodes.stream()
        .filter(node -> node.upstream.isEmpty())
        .map(Node::operator)
        .mapToLong(
            o ->
                o instanceof ReceivingOperator receiving
                    ? receiving.upstreamWatermark()
                    : o.outputWatermark())
        .min()
        .orElseThrow();
  }
}
