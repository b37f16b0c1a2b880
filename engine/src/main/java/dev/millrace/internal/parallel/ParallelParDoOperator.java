package dev.millrace.internal.parallel;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.metrics.TaskMetrics;
import dev.millrace.internal.pardo.TaggedOutputs;
import dev.millrace.internal.plan.CallPolicy;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.task.Elements;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import dev.millrace.internal.view.SideInputs;
import java.util.Map;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.metrics.MetricName;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.WindowedValue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A ParDo with no state whose calls run on workers. An element stays in the {@link CallQueue},
 * under a hold, until the transaction that has its outputs or its dead letter. So no commit waits
 * for a call, and a task that opens calls again whatever it finds there. Outputs leave in the order
 * of the input.
 */
public final class ParallelParDoOperator extends Operator {
  private static final Logger LOG = LoggerFactory.getLogger(ParallelParDoOperator.class);
  private static final MetricName RETRIES = MetricName.named("millrace", "retries");
  private static final MetricName DEAD_LETTERS = MetricName.named("millrace", "deadLetters");

  /** Mail cannot wake a thread that waits for records, so it looks for mail at this interval. */
  private static final long MAIL_MILLIS = 10;

  private static final long EMIT_NANOS = 50_000_000;
  private static final long FIRST_BACK_OFF_MILLIS = 100;
  private static final long LONGEST_BACK_OFF_MILLIS = 30_000;
  private static final long WARNING_MILLIS = 60_000;

  private final Step.Call step;
  private final CallPolicy policy;
  private final TaggedOutputs outputs;
  private final Map<TupleTag<?>, Coder<?>> coders;
  private final TaskMetrics metrics;
  private final boolean observesWindow;
  private final boolean wholeUnits;
  private final CallQueue queue;
  private final SideInputs sideInputs;
  private final OpenCalls open;
  private final CallPool pool;
  private boolean outOfTime;
  private long nextWarningMillis;

  public ParallelParDoOperator(
      TaskContext task, Step.Call step, TaggedOutputs outputs, TaskMetrics metrics) {
    super(task, step.name());
    this.step = step;
    this.outputs = outputs;
    this.metrics = metrics;
    policy = requireNonNull(step.policy());
    coders = step.fn().coders();
    observesWindow = step.fn().observesWindow();
    wholeUnits = SideInputs.needsWholeUnits(task, step);
    queue = new CallQueue(task, step);
    sideInputs = new SideInputs(task, step, queue.coding(), this::enqueue);
    open = new OpenCalls(task.application(), policy.parallelCalls());
    pool =
        new CallPool(
            task.application(),
            step.name(),
            policy.parallelCalls(),
            new FnCopies(task.application(), step, metrics),
            (call, outcome) -> post(() -> attempted(call, outcome)));
  }

  private void post(Runnable action) {
    task.mailbox().post(() -> task.run(name(), action));
  }

  @Override
  protected void receive(WindowedValue<Object> element) {
    if (sideInputs.admits(element)) {
      enqueue(element);
    }
  }

  private void enqueue(WindowedValue<Object> element) {
    if (observesWindow && RunWriter.onlyWindow(element) == null) {
      Elements.inEachWindow(element).forEach(queue::add);
    } else {
      queue.add(element);
    }
    openCalls();
    if (isFull()) {
      task.endTurn();
    }
  }

  private boolean canOpenCall() {
    return open.size() < queue.size() && open.hasRoom();
  }

  private void openCalls() {
    while (canOpenCall()) {
      pool.submit(open.open(queue.get(open.size())));
    }
  }

  private void attempted(Call call, Outcome outcome) {
    if (outcome instanceof Outcome.Failed failed) {
      call.failedAttempts++;
      // An Error, such as a lack of memory or a missing class, is about the process.
      boolean isException = failed.error() instanceof Exception;
      if (isException && call.failedAttempts <= policy.retries()) {
        pool.release(outcome, open.firstNumber());
        retry(call, failed);
        return;
      }
      if (!isException || !failed.ofElement() || policy.deadLetterTopic() == null) {
        throw task.fail(name(), failed.error());
      }
    }
    open.finish(call, outcome);
  }

  private void retry(Call call, Outcome.Failed failed) {
    metrics.getCounter(RETRIES).inc();
    warn(failed, "is tried again");
    open.backOff();
    Runnable again =
        () -> {
          open.retry();
          pool.submit(call);
        };
    long doubled = FIRST_BACK_OFF_MILLIS << Math.min(call.failedAttempts - 1, Integer.SIZE);
    task.application()
        .workers()
        .afterBackOff(Math.min(doubled, LONGEST_BACK_OFF_MILLIS), () -> post(again));
  }

  /** The exception's message is left out, because it may quote the element or a credential. */
  private void warn(Outcome.Failed failed, String consequence) {
    if (task.clock().millis() >= nextWarningMillis) {
      nextWarningMillis = task.clock().millis() + WARNING_MILLIS;
      LOG.warn(
          "Step '{}' threw {}, so an element {}. Its task logs this once a minute at most.",
          name(),
          failed.error().getClass().getName(),
          consequence);
    }
  }

  /** Emits, for a while, what the earliest calls have given, and opens further calls. */
  public void emitFinished() {
    long start = task.clock().nanos();
    outOfTime = false;
    openCalls();
    boolean first = true;
    for (int count; (count = readyToEmit()) > 0; openCalls()) {
      if (!first && task.clock().nanos() - start > EMIT_NANOS) {
        outOfTime = true;
        return;
      }
      for (; count > 0; count--, first = false) {
        Call call = open.removeFirst();
        if (first || call.startsUnit) {
          task.nextUnit();
        }
        queue.removeFirst(call.item);
        Outcome outcome = requireNonNull(call.outcome);
        pool.release(outcome, open.firstNumber());
        emit(call, outcome);
      }
    }
  }

  private int readyToEmit() {
    if (!open.isFirstFinished()) {
      return 0;
    }
    return wholeUnits ? open.finishedOfFirstUnit(pool.isOverBudget()) : 1;
  }

  private void emit(Call call, Outcome outcome) {
    if (outcome instanceof Outcome.Succeeded succeeded) {
      metrics.add(succeeded.metrics());
      succeeded
          .finalizations()
          .forEach(f -> task.finalizer().afterBundleCommit(f.getExpiryTime(), f.getCallback()));
      for (Outcome.Output output : succeeded.outputs()) {
        Coder<Object> coder = Untyped.cast(requireNonNull(coders.get(output.tag())));
        Object value = ByteReader.decode(coder, output.element().getValue());
        outputs.output(Untyped.cast(output.tag()), output.element().withValue(value));
      }
    } else if (outcome instanceof Outcome.Failed failed) {
      String topic = requireNonNull(policy.deadLetterTopic());
      metrics.getCounter(DEAD_LETTERS).inc();
      warn(failed, "goes to topic '" + topic + "'");
      task.send(DeadLetters.record(topic, step, call, failed.error()));
    } else {
      receive(call.item.element());
    }
  }

  /** Returns whether the step should get no more elements until some of its calls have ended. */
  public boolean isFull() {
    return !open.hasRoom();
  }

  /** Returns the milliseconds until {@link #emitFinished} has work, or there may be mail. */
  public long callsDueIn() {
    if (queue.isEmpty()) {
      return NEVER;
    }
    return outOfTime || canOpenCall() ? 0 : MAIL_MILLIS;
  }

  @Override
  public boolean catchUp() {
    return sideInputs.release();
  }

  @Override
  public long dueIn() {
    return Math.min(callsDueIn(), sideInputs.dueIn());
  }

  @Override
  public long bundleDueIn() {
    return sideInputs.bundleDueIn();
  }

  @Override
  protected void flush() {
    sideInputs.flush();
    queue.arriveUnder(Math.min(inputWatermark(), sideInputs.hold()));
  }

  @Override
  protected long hold() {
    return Math.min(queue.hold(), sideInputs.hold());
  }

  @Override
  protected void announce() {
    sideInputs.announce(outputWatermark());
  }

  @Override
  public Hold heldBy() {
    return sideInputs.heldBy().orElse(Hold.step(name()));
  }

  @Override
  public boolean hasWaiting() {
    return !queue.isEmpty() || sideInputs.hasWaiting();
  }

  @Override
  public void close() {
    sideInputs.close();
    pool.close();
  }
}
