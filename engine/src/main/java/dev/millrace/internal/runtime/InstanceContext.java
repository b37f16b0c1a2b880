package dev.millrace.internal.runtime;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.millrace.internal.flow.FlowBoard;
import dev.millrace.internal.io.InputOffsets;
import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.stage.StageTask;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.StoreMemory;
import dev.millrace.internal.task.Application;
import dev.millrace.internal.task.StepFailure;
import dev.millrace.internal.task.TaskClock;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Workers;
import dev.millrace.internal.viewstore.ViewStore;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What the tasks of one running copy of the application share. */
public final class InstanceContext implements Application, AutoCloseable {
  /**
   * These are shares of the heap. The write-back caches may reach twice their share for a moment.
   */
  private static final double STORE_SHARE = 0.2;

  private static final double VIEW_SHARE = 0.125;
  private static final double BUFFER_SHARE = 0.125;
  private static final long LEAST_BUFFER_BYTES = 256 << 10;

  /**
   * What the host lends to an instance.
   *
   * @param heapBytes the heap of which the caches and buffers take their shares
   */
  public record Resources(
      TaskClock clock, ScheduledExecutorService scheduler, Workers workers, long heapBytes) {}

  private final InstanceSettings settings;
  private final StoreMemory memory;
  private final SpareBlocks spareBlocks;
  private final FlowBoard flow;
  private final InstanceMetrics metrics;
  private final Set<AssignedTask> tasks = ConcurrentHashMap.newKeySet();
  private final AtomicLong commits = new AtomicLong();
  private final AtomicLong aborts = new AtomicLong();
  private final AtomicReference<@Nullable StepFailure> failure = new AtomicReference<>();
  private final Plan plan;
  private final Layout layout;
  private final PipelineOptions options;
  private final InputOffsets offsets;
  private final Resources resources;
  private final Set<String> inputTopics = new HashSet<>();
  private final Cache<Object, Weighed> viewCache;
  private final Map<String, List<TestStream.Event<?>>> scripts = new ConcurrentHashMap<>();
  private final Pause pause;
  private final Teardowns teardowns;
  private volatile boolean draining;
  private volatile long stopMillis;
  private volatile @Nullable ViewStore views;

  public InstanceContext(
      Plan plan,
      Layout layout,
      InstanceSettings settings,
      PipelineOptions options,
      InputOffsets offsets,
      Resources resources,
      InstanceMetrics metrics) {
    this.metrics = metrics;
    this.plan = plan;
    this.layout = layout;
    this.settings = settings;
    this.options = options;
    this.offsets = offsets;
    flow = new FlowBoard(plan, layout, resources.clock()::millis);
    this.resources = resources;
    pause = new Pause(resources.clock());
    teardowns = new Teardowns(resources.clock());
    plan.stages().forEach(stage -> inputTopics.addAll(layout.inputs(stage)));
    memory = new StoreMemory(settings.rocksDbBytes(), (long) (resources.heapBytes() * STORE_SHARE));
    spareBlocks = new SpareBlocks((long) (resources.heapBytes() * BUFFER_SHARE / 4));
    viewCache =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight((long) (resources.heapBytes() * VIEW_SHARE))
            .<Object, Weighed>weigher((key, value) -> value.bytes())
            .build();
  }

  SpareBlocks spareBlocks() {
    return spareBlocks;
  }

  Teardowns teardowns() {
    return teardowns;
  }

  public Pause pause() {
    return pause;
  }

  /** Returns whether a stage reads the partition's topic, and not a node that the user added. */
  public boolean consumes(TopicPartition partition) {
    return inputTopics.contains(partition.topic());
  }

  /** Looks at what each task is doing. The host calls it at {@link LongCall#SAMPLE_INTERVAL}. */
  public void sampleCalls() {
    tasks.forEach(AssignedTask::sampleCall);
  }

  void add(AssignedTask task) {
    tasks.add(task);
    // The task is added first, so that a drain which starts now cannot miss it.
    if (draining) {
      requestDrain(task);
    }
  }

  void remove(AssignedTask task) {
    tasks.remove(task);
  }

  /** Returns the tasks of all threads. Another thread may read only their progress. */
  public List<StageTask> tasks() {
    return tasks.stream().flatMap(task -> task.ifSetUp().stream()).toList();
  }

  /** Returns the calls that tasks have been making since the last sample. */
  public List<LongCall> longCalls() {
    return tasks.stream().flatMap(task -> task.longCall().stream()).toList();
  }

  /** Lets no more work begin, and gives the open bundles at most this long to end. */
  public void stopWithin(Duration limit) {
    stopMillis = clock().millis() + limit.toMillis();
  }

  boolean isStopping() {
    return stopMillis != 0;
  }

  /** Returns how much of that time is left, which is none while the instance is not stopping. */
  public long millisLeftToStop() {
    return stopMillis == 0 ? 0 : Math.max(0, stopMillis - clock().millis());
  }

  /** Counts the tasks that have been set up, and whose work a close would now give up. */
  public int busyTasks() {
    return (int)
        tasks.stream().filter(task -> task.work().isBusy() && task.ifSetUp().isPresent()).count();
  }

  /** Makes this instance's sources stop, and send the last watermark. */
  public void drain() {
    if (!draining) {
      draining = true;
      tasks.forEach(InstanceContext::requestDrain);
    }
  }

  private static void requestDrain(AssignedTask task) {
    TaskContext context = task.context();
    context.mailbox().post(context::requestDrain);
  }

  public boolean isDraining() {
    return draining;
  }

  public InstanceSettings settings() {
    return settings;
  }

  public StoreMemory memory() {
    return memory;
  }

  public InstanceMetrics metrics() {
    return metrics;
  }

  public void countCommit() {
    commits.incrementAndGet();
  }

  public long commits() {
    return commits.get();
  }

  void countAbort() {
    aborts.incrementAndGet();
  }

  public long aborts() {
    return aborts.get();
  }

  /** Returns the first failure of a step. After it, the instance must stop and not retry. */
  public Optional<StepFailure> failure() {
    return Optional.ofNullable(failure.get());
  }

  void checkFailure() {
    StepFailure first = failure.get();
    if (first != null) {
      throw first;
    }
  }

  /** The host opens the copy of the views before any task. */
  public void setViews(ViewStore opened) {
    views = opened;
  }

  public Optional<ViewStore> viewsIfOpen() {
    return Optional.ofNullable(views);
  }

  @Override
  public Plan plan() {
    return plan;
  }

  @Override
  public Layout layout() {
    return layout;
  }

  @Override
  public String instanceName() {
    return settings.name();
  }

  @Override
  public PipelineOptions options() {
    return options;
  }

  @Override
  public TaskClock clock() {
    return resources.clock();
  }

  @Override
  public ValueCoders coders() {
    return settings.coders();
  }

  @Override
  public InputOffsets offsets() {
    return offsets;
  }

  @Override
  public long maxElementBytes() {
    return settings.maxElementBytes();
  }

  @Override
  public long bufferBytes() {
    return Math.max(
        LEAST_BUFFER_BYTES, (long) (resources.heapBytes() * BUFFER_SHARE) / (tasks.size() + 1));
  }

  @Override
  public ViewStore views() {
    return requireNonNull(views, "The views are not open.");
  }

  @Override
  public Cache<Object, Weighed> viewCache() {
    return viewCache;
  }

  @Override
  public ScheduledExecutorService scheduler() {
    return resources.scheduler();
  }

  @Override
  public FlowBoard flow() {
    return flow;
  }

  @Override
  public Workers workers() {
    return resources.workers();
  }

  @Override
  public List<TestStream.Event<?>> script(String step) {
    return scripts.computeIfAbsent(step, unused -> new CopyOnWriteArrayList<>());
  }

  @Override
  public void fail(StepFailure first) {
    failure.compareAndSet(null, first);
  }

  /** Waits some seconds for teardowns that still run, which may need the workers. */
  @Override
  public void close() {
    teardowns.awaitSlow();
    viewCache.invalidateAll();
    memory.close();
  }
}
