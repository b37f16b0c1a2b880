package dev.millrace.internal.task;

import dev.millrace.internal.flow.TaskFlow;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.state.Storage;
import dev.millrace.internal.store.LargeRows;
import dev.millrace.internal.store.Rows;
import dev.millrace.internal.store.StoredLong;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import org.apache.beam.runners.core.InMemoryBundleFinalizer;
import org.apache.beam.sdk.metrics.Counter;
import org.apache.beam.sdk.metrics.Metrics;
import org.apache.beam.sdk.values.CausedByDrain;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** What the operators of one task share: its store, its outlet, its time and its failure. */
public final class TaskContext {
  private final Application application;
  private final TaskClock clock;
  private final TurnDeadline deadline;
  private final Mailbox mailbox = new Mailbox();
  private final TaskFlow flow;
  private final Stage stage;
  private final int partition;
  private final Storage storage;
  private final Outlet outlet;
  private final StoredLong drainSeen;
  private final Counter lateDrops = Metrics.counter("millrace", "droppedDueToLateness");
  private final InMemoryBundleFinalizer finalizer = new InMemoryBundleFinalizer();

  private final List<String> stepNames = new CopyOnWriteArrayList<>();
  private final Map<String, Integer> stepIndexes = new HashMap<>();

  /**
   * The running step is kept as an index, since storing a reference twice for each step and element
   * is not cheap.
   */
  private int current;

  private @Nullable String asked;
  private @Nullable RuntimeException failure;
  private boolean drainRequested;
  private long unit;
  private long lastUnit = Long.MAX_VALUE;
  private volatile boolean abandoned;
  private long elements;
  private long dropped;

  public TaskContext(
      Application application, Stage stage, int partition, Rows rows, Outlet outlet) {
    this.application = application;
    this.clock = application.clock();
    this.deadline = new TurnDeadline(clock);
    this.stage = stage;
    this.partition = partition;
    this.storage = new Storage(new LargeRows(rows, application.maxElementBytes()));
    this.outlet = outlet;
    flow = application.flow().open(stage, partition);
    current = indexOf(stage.name());
    drainSeen = ProgressRow.DRAINING.open(storage.rows(), 0, 0, 0);
  }

  public Application application() {
    return application;
  }

  public TaskClock clock() {
    return clock;
  }

  public Mailbox mailbox() {
    return mailbox;
  }

  public TaskFlow flow() {
    return flow;
  }

  public Stage stage() {
    return stage;
  }

  /**
   * Returns the number that stands for a step in rows. It stays the same when an upgrade renames
   * the step.
   */
  public long numberOf(String step) {
    return application.plan().names().number(step);
  }

  public int partition() {
    return partition;
  }

  public Storage storage() {
    return storage;
  }

  public Rows rows() {
    return storage.rows();
  }

  public InMemoryBundleFinalizer finalizer() {
    return finalizer;
  }

  /**
   * Sends a record with the task's bundle. A failure to do so counts as the host's and not as the
   * step's, whatever user code does with the exception.
   */
  public void send(ProducerRecord<byte[], byte[]> record) {
    if (abandoned) {
      throw new CancellationException("The task has been closed.");
    }
    try {
      outlet.send(record);
    } catch (RuntimeException e) {
      failure = failure == null ? e : failure;
      throw e;
    }
  }

  /** Returns the index that stands for a step in {@link #enter}. */
  int indexOf(String step) {
    return stepIndexes.computeIfAbsent(
        step,
        added -> {
          stepNames.add(added);
          return stepNames.size() - 1;
        });
  }

  /** Makes a step the running one, for which metrics are counted, and returns the previous one. */
  public int enter(int step) {
    int before = current;
    current = step;
    return before;
  }

  /**
   * Runs a call on behalf of a step, and returns its answer. If the call throws, that step has
   * failed.
   */
  public boolean ask(String step, BooleanSupplier call) {
    int caller = enter(indexOf(step));
    String askedBefore = asked;
    asked = step;
    try {
      return call.getAsBoolean();
    } catch (Throwable thrown) {
      throw fail(step, thrown);
    } finally {
      asked = askedBefore;
      enter(caller);
    }
  }

  public void run(String step, Runnable call) {
    ask(
        step,
        () -> {
          call.run();
          return true;
        });
  }

  /** Returns the step that is running. Another thread may call this, and gets a recent answer. */
  public String currentStep() {
    return stepNames.get(current);
  }

  /** Returns the step whose timers, input or end of bundle led to the call of the running step. */
  public String outerStep() {
    String step = asked;
    return step == null ? currentStep() : step;
  }

  /** Notes a failure, and returns the task's first failure for the caller to throw. */
  public RuntimeException fail(String step, Throwable thrown) {
    if (failure == null) {
      StepFailure first = new StepFailure(step, thrown);
      failure = first;
      if (!abandoned) {
        application.fail(first);
      }
    }
    return failure;
  }

  /**
   * Notes that the task has been closed under a call that still runs. What that call throws is then
   * no failure of the application. Any thread may call this.
   */
  public void abandon() {
    abandoned = true;
  }

  /** Throws the first failure, which user code may have caught on its way up. */
  public void checkFailure() {
    if (failure != null) {
      throw failure;
    }
  }

  /**
   * Spares {@link #hasTime} the clock, which is costly for each element, for as long as the running
   * work is known to be younger than this.
   */
  public void skipClockWhile(BooleanSupplier young, Duration age) {
    deadline.skipClockWhile(young, age);
  }

  public void setTime(long nanos) {
    deadline.setIn(nanos);
  }

  /**
   * Returns whether the turn may go on. Loops do one iteration before they ask, so that work never
   * stalls.
   */
  public boolean hasTime() {
    return !hasReachedLastUnit() && deadline.isAhead();
  }

  /** Leaves the running turn no more time. */
  public void endTurn() {
    setTime(0);
  }

  /** Makes every turn end once the {@link #unit} has this number, however much time is left. */
  public void stopAtUnit(long last) {
    lastUnit = last;
  }

  public boolean hasReachedLastUnit() {
    return unit >= lastUnit;
  }

  /**
   * Starts a <em>unit</em>: all that one input record, pane or timer leads to. Units keep their
   * bounds across shuffles, so that the size of a bundle never decides when a trigger fires.
   */
  public void nextUnit() {
    unit++;
  }

  public long unit() {
    return unit;
  }

  public boolean isDraining() {
    return drainSeen.get() != 0 || drainRequested;
  }

  /** Notes that this instance has been asked to drain. */
  public void requestDrain() {
    drainRequested = true;
  }

  public CausedByDrain cause() {
    return isDraining() ? CausedByDrain.CAUSED_BY_DRAIN : CausedByDrain.NORMAL;
  }

  /** Notes that a sender is draining, which this instance may not have heard of yet. */
  public void sawDrain() {
    drainSeen.set(1);
  }

  public void countElement() {
    elements++;
  }

  public long elements() {
    return elements;
  }

  public void dropLate() {
    dropped++;
    lateDrops.inc();
  }

  public long dropped() {
    return dropped;
  }
}
