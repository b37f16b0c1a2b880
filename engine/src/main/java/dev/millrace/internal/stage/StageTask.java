package dev.millrace.internal.stage;

import dev.millrace.internal.flow.TaskFlow;
import dev.millrace.internal.inspect.TaskQueries;
import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.metrics.TaskMetrics;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.source.Position;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.TaskContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.beam.runners.core.InMemoryBundleFinalizer;
import org.apache.beam.sdk.metrics.MetricsContainer;
import org.apache.beam.sdk.metrics.MetricsEnvironment;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One partition's share of a stage. Its host gives it records through the {@link Inbox} and time in
 * turns, and ends its bundle before each commit. The task writes rows and sends records only in
 * {@link #turn} and {@link #endBundle}.
 */
public final class StageTask {
  private static final Logger LOG = LoggerFactory.getLogger(StageTask.class);
  private static final long VIEW_CHECK_MILLIS = 20;

  /** Each turn gives this much time to work that can always go on, such as reading a source. */
  private static final long WORK_NANOS = 50_000_000;

  private static final long GARBAGE_NANOS = 50_000_000;

  private final TaskContext task;
  private final TaskMetrics metrics;
  private final TaskQueries queries;
  private final Operators operators;
  private final ParallelSteps parallel;
  private final Inbox inbox;
  private final ProgressReporter progress;
  private final @Nullable StoredLong viewVersion;
  private final List<InMemoryBundleFinalizer.Finalization> finalizations = new ArrayList<>();
  private final boolean finishesBundles;
  private boolean started;
  private boolean wasDraining;
  private long backlog;

  /** Opens the operators, and sets up their DoFns. */
  public StageTask(TaskContext task, InstanceMetrics instanceMetrics) {
    this.task = task;
    metrics = new TaskMetrics(instanceMetrics, task::currentStep);
    operators = new Operators(task, metrics);
    queries = new TaskQueries(task, operators.all());
    List<Position> positions =
        task.application().layout().inputs(task.stage(), task.partition()).stream()
            .map(topic -> new TopicPartition(topic, task.partition()))
            .map(partition -> new Position(partition, task.application().offsets()))
            .toList();
    try {
      withMetrics(() -> operators.open(positions));
    } catch (RuntimeException e) {
      close();
      throw e;
    }
    parallel = new ParallelSteps(task, operators.all());
    inbox = new Inbox(task, positions, operators.all());
    progress = new ProgressReporter(task, operators, positions);
    finishesBundles =
        task.stage().steps().stream()
            .anyMatch(
                step -> step instanceof Step.Calling calling && calling.fn().finishesBundles());
    boolean readsViews = task.stage().steps().stream().anyMatch(step -> !step.views().isEmpty());
    viewVersion = readsViews ? ProgressRow.VIEW_VERSION.open(task.rows(), 0, 0, 0) : null;
  }

  public TaskContext context() {
    return task;
  }

  /** Any thread may call this. */
  public TaskQueries queries() {
    return queries;
  }

  /** Returns the operators. Each comes after those that feed it. */
  public List<Operator> operators() {
    return operators.all();
  }

  public Inbox inbox() {
    return inbox;
  }

  /** Returns whether user code runs at the end of each bundle. */
  public boolean finishesBundles() {
    return finishesBundles;
  }

  /** Returns whether user code waits to hear that its bundle has committed. */
  public boolean hasFinalizers() {
    return !finalizations.isEmpty();
  }

  /** Sets the count of unread input records that the task reports in its progress. */
  public void setBacklog(long records) {
    backlog = records;
  }

  public Optional<TaskProgress> progress() {
    return progress.latest();
  }

  /** Returns the milliseconds until the task needs a turn or should be asked again. */
  public long dueIn() {
    if (lacksViews()) {
      return VIEW_CHECK_MILLIS;
    }
    if (parallel.isFull()) {
      return task.mailbox().isEmpty() ? parallel.dueIn() : 0;
    }
    if (task.flow().isBackPressured()) {
      return task.mailbox().isEmpty() ? Math.min(TaskFlow.CHECK_MILLIS, parallel.dueIn()) : 0;
    }
    boolean now =
        !started
            || !inbox.isEmpty()
            || !task.mailbox().isEmpty()
            || wasDraining != task.isDraining();
    return now ? 0 : operators.least(Operator::dueIn);
  }

  /**
   * Returns the milliseconds until the task needs a bundle, even an empty one, to send or delete
   * something.
   */
  public long bundleDueIn() {
    return task.storage().garbage().isEmpty()
        ? Math.min(operators.least(Operator::bundleDueIn), inbox.bundleDueIn())
        : 0;
  }

  /** Returns the milliseconds until the task needs a bundle merely to report its progress. */
  public long reportDueIn() {
    return progress.dueIn();
  }

  /**
   * Returns whether this instance's copy of the views is older than what the task has already read,
   * as it can be after the task has moved.
   */
  private boolean lacksViews() {
    return viewVersion != null && task.application().views().position() < viewVersion.get();
  }

  /**
   * Does the work that is due, and then takes input for about this long. One call of user code may
   * overrun the time.
   */
  public void turn(long nanos) {
    task.checkFailure();
    if (lacksViews()) {
      return;
    }
    started = true;
    task.mailbox().deliver();
    wasDraining = task.isDraining();
    withMetrics(
        () -> {
          parallel.emitFinished();
          task.setTime(nanos);
          if (!parallel.isFull() && !task.flow().isBackPressured() && operators.catchUp()) {
            task.setTime(WORK_NANOS);
            operators.work();
            task.setTime(nanos);
            if (operators.catchUp()) {
              inbox.take();
            }
          }
        });
    task.checkFailure();
  }

  /**
   * Goes on with the last turn, only to emit what calls on workers have given.
   *
   * @return whether any call is left
   */
  public boolean emitFinishedCalls() {
    if (parallel.dueIn() == Operator.NEVER) {
      return false;
    }
    task.mailbox().deliver();
    withMetrics(parallel::emitFinished);
    task.checkFailure();
    return parallel.dueIn() != Operator.NEVER;
  }

  /**
   * Ends the bundle. Afterwards nothing is on the heap that the store and the offsets would not
   * bring back.
   */
  public void endBundle() {
    task.checkFailure();
    if (parallel.isFull()) {
      task.flow().notePause();
    }
    withMetrics(operators::endBundle);
    metrics.endBundle();
    finalizations.addAll(task.finalizer().getAndClearFinalizations());
    inbox.endBundle();
    queries.endBundle();
    task.setTime(GARBAGE_NANOS);
    task.storage().garbage().collect(task::hasTime);
    if (viewVersion != null) {
      viewVersion.raise(task.application().views().version());
    }
    progress.endBundle(backlog);
  }

  /**
   * Notes that every bundle that has ended is durable, and runs the finalizers of those bundles.
   */
  public void committed() {
    metrics.committed();
    queries.committed();
    for (InMemoryBundleFinalizer.Finalization finalization : finalizations) {
      try {
        finalization.getCallback().onBundleSuccess();
      } catch (Exception e) {
        LOG.warn("A bundle finalizer in stage '{}' failed.", task.stage().name(), e);
      }
    }
    finalizations.clear();
  }

  public void close() {
    queries.close();
    withMetrics(
        () -> {
          for (Operator operator : operators.all()) {
            try {
              operator.close();
            } catch (RuntimeException e) {
              LOG.warn("Step '{}' failed to tear down.", operator.name(), e);
            }
          }
        });
    metrics.endBundle();
  }

  private void withMetrics(Runnable action) {
    MetricsContainer outer = MetricsEnvironment.setCurrentContainer(metrics);
    try {
      action.run();
    } finally {
      MetricsEnvironment.setCurrentContainer(outer);
    }
  }
}
