package dev.millrace.internal.pardo;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.flow.RestrictionAlignment;
import dev.millrace.internal.plan.FnSpec;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.splittable.RestrictionArguments;
import dev.millrace.internal.task.Admission;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import java.util.HashMap;
import java.util.Map;
import org.apache.beam.runners.core.OutputAndTimeBoundedSplittableProcessElementInvoker;
import org.apache.beam.runners.core.SplittableProcessElementInvoker;
import org.apache.beam.sdk.io.BoundedSource;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.util.WindowedValueMultiReceiver;
import org.apache.beam.sdk.values.CausedByDrain;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** Works through the restrictions of a splittable DoFn, a short while on each. */
public final class SplittableOperator extends ReceivingFnOperator {
  private static final int OUTPUTS_PER_CALL = 100_000;
  private static final Duration TIME_PER_CALL = Duration.millis(200);

  /** A restriction that emitted nothing waits at least this long for its next call. */
  private static final long IDLE_MILLIS = 50;

  /** A restriction that is too far ahead in event time is put off for this long. */
  private static final long AHEAD_MILLIS = 100;

  private final FnSpec spec;
  private final RestrictionAlignment alignment;
  private final FnInstance fn;
  private final TaggedOutputs outputs;
  private final Restrictions restrictions;
  private final SplittableProcessElementInvoker<Object, Object, Object, Object, Object>
      checkpointingInvoker;
  private final boolean bounded;

  /**
   * This holds the running source and the paused ones, by the id of their work. Paused sources are
   * resumed before other work, so there are few of them.
   */
  private final Map<Long, SourceTracker> sources = new HashMap<>();

  public SplittableOperator(TaskContext task, Step.Splittable step, TaggedOutputs outputs) {
    super(task, step, step.shuffle().valueCoder());
    this.spec = step.fn();
    this.outputs = outputs;
    restrictions = new Restrictions(task, coding, Untyped.cast(step.estimatorStateCoder()));
    fn = new FnInstance(task, spec, sideInputs, outputs, null);
    bounded = step.isBounded();
    alignment = task.flow().alignRestrictions(step.name(), step.emitsUnits());
    checkpointingInvoker =
        new OutputAndTimeBoundedSplittableProcessElementInvoker<>(
            fn.fn(),
            task.application().options(),
            step.emitsUnits() ? new UnitEach() : outputs,
            Untyped.<TupleTag<Object>>cast(spec.mainTag()),
            sideInputs,
            task.application().scheduler(),
            OUTPUTS_PER_CALL,
            TIME_PER_CALL,
            task::finalizer);
  }

  /**
   * Makes each output a unit of its own. What a stream emits is like a topic's records, however
   * many of them one call catches up on.
   */
  private final class UnitEach implements WindowedValueMultiReceiver {
    @Override
    public <T> void output(TupleTag<T> tag, WindowedValue<T> element) {
      task.nextUnit();
      outputs.output(tag, element);
    }
  }

  @Override
  FnInstance fn() {
    return fn;
  }

  @Override
  protected void take(RunReader entry) {
    WindowedValue<Object> element = entry.element();
    if (sideInputs.admits(element)) {
      process(element);
    }
  }

  @Override
  void process(WindowedValue<Object> element) {
    WindowedValue<KV<Object, Object>> pair = Untyped.cast(element);
    Object state = fn.invoker().invokeGetInitialWatermarkEstimatorState(arguments(pair));
    long hold = element.getTimestamp().getMillis();
    long id = task.storage().newId();
    restrictions.add(new Restrictions.Work(id, task.clock().millis(), hold, false, 0, state, pair));
  }

  private RestrictionArguments<Object, Object> arguments(WindowedValue<KV<Object, Object>> pair) {
    BoundedWindow window = pair.getWindows().iterator().next();
    RestrictionArguments<Object, Object> arguments =
        new RestrictionArguments<>(
            fn.invoker(),
            task.application().options(),
            pair.withValue(pair.getValue().getKey()),
            name ->
                sideInputs.inMainWindow(requireNonNull(spec.viewsByParameter().get(name)), window));
    arguments.setRestriction(pair.getValue().getValue());
    return arguments;
  }

  @Override
  public boolean catchUp() {
    if (sideInputs.waitingWork().retry()) {
      restrictions.rewind();
    }
    return sideInputs.release();
  }

  @Override
  public void work() {
    for (boolean hasTime = true; hasTime && workDueIn() <= 0; hasTime = task.hasTime()) {
      Restrictions.Work work = restrictions.first();
      if (sideInputs.admitWork(work.window()) != Admission.RUN) {
        restrictions.skipFirst();
        alignment.allRest();
        continue;
      }
      restrictions.removeFirst(work);
      if (task.isDraining() && !work.truncated()) {
        alignment.rests(work.id());
        truncate(work);
      } else if (alignment.mustWait(work.id())) {
        restrictions.add(work.dueAt(task.clock().millis() + AHEAD_MILLIS));
      } else {
        run(work);
      }
    }
  }

  private void truncate(Restrictions.Work work) {
    RestrictionTracker.TruncateResult<Object> kept =
        fn.invoker().invokeTruncateRestriction(arguments(work.element()));
    if (kept != null) {
      WindowedValue<KV<Object, Object>> pair =
          WindowedValues.builder(withRestriction(work, kept.getTruncatedRestriction()))
              .setCausedByDrain(CausedByDrain.CAUSED_BY_DRAIN)
              .build();
      long now = task.clock().millis();
      restrictions.add(
          new Restrictions.Work(
              work.id(), now, work.hold(), true, work.recordsRead(), work.estimatorState(), pair));
    } else {
      closeSource(work.id());
    }
  }

  private static WindowedValue<KV<Object, Object>> withRestriction(
      Restrictions.Work work, @Nullable Object restriction) {
    return work.element().withValue(KV.of(work.element().getValue().getKey(), restriction));
  }

  private void run(Restrictions.Work work) {
    fn.ensureBundle();
    task.nextUnit();
    RestrictionArguments<Object, Object> arguments = arguments(work.element());
    arguments.setEstimatorState(work.estimatorState());
    SourceTracker source =
        arguments.restriction() instanceof BoundedSource ? open(work, arguments) : null;
    if (source != null && !source.resumeAfter(work.recordsRead(), task::hasTime)) {
      restrictions.add(work);
      return;
    }
    long outputsBefore = outputs.count();
    SplittableProcessElementInvoker<Object, Object, Object, Object, Object>.Result result =
        checkpointingInvoker.invokeProcessElement(
            fn.invoker(),
            work.element().withValue(work.element().getValue().getKey()),
            source != null ? source : fn.invoker().invokeNewTracker(arguments),
            fn.invoker().invokeNewWatermarkEstimator(arguments),
            spec.viewsByParameter());
    Object rest = result.getResidualRestriction();
    long recordsRead = 0;
    if (rest != null && source != null && source.isPaused()) {
      recordsRead = source.recordsRead();
    } else {
      closeSource(work.id());
    }
    if (rest == null) {
      alignment.rests(work.id());
      return;
    }
    DoFn.ProcessContinuation asked = result.getContinuation();
    boolean idle = asked.shouldResume() && outputs.count() == outputsBefore;
    long delay = Math.max(asked.resumeDelay().getMillis(), idle ? IDLE_MILLIS : 0);
    Instant watermark = result.getFutureOutputWatermark();
    long hold = watermark == null ? work.hold() : Math.max(work.hold(), watermark.getMillis());
    if (delay == 0) {
      alignment.goesOn(work.id(), outputs.count() - outputsBefore, work.hold(), hold);
    } else {
      alignment.rests(work.id());
    }
    restrictions.add(
        new Restrictions.Work(
            work.id(),
            // Bounded work that was merely cut short goes on first, so few files are open at once.
            bounded && !asked.shouldResume() ? work.due() - 1 : task.clock().millis() + delay,
            hold,
            work.truncated(),
            recordsRead,
            result.getFutureWatermarkEstimatorState(),
            withRestriction(work, rest)));
  }

  private SourceTracker open(
      Restrictions.Work work, RestrictionArguments<Object, Object> arguments) {
    return sources.computeIfAbsent(
        work.id(), id -> new SourceTracker(fn.invoker().invokeNewTracker(arguments), task.clock()));
  }

  private void closeSource(long id) {
    SourceTracker source = sources.remove(id);
    if (source != null) {
      source.close();
    }
  }

  private long workDueIn() {
    long due = restrictions.firstDue();
    if (due == Long.MAX_VALUE || sideInputs.waitingWork().stopsAll()) {
      return NEVER;
    }
    boolean mustTruncate = task.isDraining() && !restrictions.isFirstTruncated();
    return mustTruncate ? 0 : due - task.clock().millis();
  }

  @Override
  public long dueIn() {
    return Math.min(workDueIn(), sideInputs.dueIn());
  }

  @Override
  protected long hold() {
    return Math.min(upstreamWatermark(), Math.min(sideInputs.hold(), restrictions.hold()));
  }

  @Override
  protected void announce() {
    sideInputs.announce(Math.min(outputWatermark(), restrictions.firstWindowEnd()));
  }

  @Override
  public void close() {
    sources.values().forEach(SourceTracker::close);
    super.close();
  }
}
