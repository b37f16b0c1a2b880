package dev.millrace.internal.host;

import dev.millrace.internal.io.InputOffsets;
import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.runtime.InstanceSettings;
import dev.millrace.internal.runtime.LongCall;
import dev.millrace.internal.runtime.ThreadTasks;
import dev.millrace.internal.task.StepFailure;
import dev.millrace.internal.viewstore.ViewStore;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.apache.beam.sdk.metrics.MetricResults;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.streams.KafkaClientSupplier;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.errors.LogAndFailProcessingExceptionHandler;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One instance of a plan, ready to be run by Kafka Streams or by a TopologyTestDriver. */
public final class Host implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Host.class);
  private static final Duration BUNDLES_AT_A_STOP = Duration.ofSeconds(10);
  private static final long BUNDLE_CHECK_NANOS = 20_000_000;

  private final InstanceContext instance;
  private final ScheduledThreadPoolExecutor scheduler;
  private final WorkerThreads workers;
  private final LongCallWatch calls;
  private volatile java.util.function.Consumer<Map<String, Object>> settingsCheck = settings -> {};

  /** A thread's first call of a wrapped client sets this. */
  @SuppressWarnings("ThreadLocalUsage") // One JVM may run several applications.
  private final ThreadLocal<@Nullable StreamThreadDriver> threads = new ThreadLocal<>();

  public Host(
      Plan plan,
      Layout layout,
      InstanceSettings settings,
      PipelineOptions options,
      InputOffsets offsets,
      InstantSource clock) {
    this(plan, layout, settings, options, offsets, clock, new InstanceMetrics());
  }

  /** Counts into the given metrics, which may have served a host before this one. */
  public Host(
      Plan plan,
      Layout layout,
      InstanceSettings settings,
      PipelineOptions options,
      InputOffsets offsets,
      InstantSource clock,
      InstanceMetrics metrics) {
    // There are two threads, because a checkpoint waits for as long as a reader blocks.
    scheduler =
        new ScheduledThreadPoolExecutor(
            2, DaemonThreads.named(layout.applicationId() + "-millrace-timer"));
    scheduler.setRemoveOnCancelPolicy(true);
    workers = new WorkerThreads(layout.applicationId());
    InstanceContext.Resources resources =
        new InstanceContext.Resources(
            new SystemClock(clock), scheduler, workers, Runtime.getRuntime().maxMemory());
    instance = new InstanceContext(plan, layout, settings, options, offsets, resources, metrics);
    calls = new LongCallWatch(instance, workers, scheduler);
  }

  /** Returns the Kafka Streams settings that the guarantees rest on. */
  public static Map<String, Object> requiredSettings() {
    return Map.of(
        StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
        StreamsConfig.EXACTLY_ONCE_V2,
        // Without it, local state is wiped after a crash.
        "enable.transactional.statestores",
        true,
        // The other protocol does not use the client supplier.
        StreamsConfig.GROUP_PROTOCOL_CONFIG,
        "classic",
        StreamsConfig.PRODUCTION_EXCEPTION_HANDLER_CLASS_CONFIG,
        AlwaysFail.class,
        StreamsConfig.PROCESSING_EXCEPTION_HANDLER_CLASS_CONFIG,
        LogAndFailProcessingExceptionHandler.class,
        "processing.exception.handler.global.enabled",
        true);
  }

  /** Returns the topology for a real cluster. It runs only with {@link #clients}. */
  public Topology topology() {
    return new StageTopology(instance, this::driver, settings -> settingsCheck.accept(settings));
  }

  /** Lets the check see the settings of Kafka Streams, and throw, before any task starts. */
  public void beforeEachTask(java.util.function.Consumer<Map<String, Object>> check) {
    settingsCheck = check;
  }

  private TaskDriver driver() {
    TaskDriver driver = threads.get();
    if (driver == null) {
      throw new IllegalStateException(
          "This topology is exactly-once only with Millrace's client supplier. Pass it to the"
              + " KafkaStreams constructor, or use MillraceTestDriver in a test.");
    }
    return driver;
  }

  private StreamThreadDriver streamThread() {
    StreamThreadDriver driver = threads.get();
    if (driver == null) {
      ThreadTasks tasks = new ThreadTasks(instance, move -> LOG.trace("{}", move));
      driver = new StreamThreadDriver(tasks, new BundleSender(instance, tasks.transaction()));
      threads.set(driver);
    }
    return driver;
  }

  /** Wraps each stream thread's consumer and producer. */
  public KafkaClientSupplier clients(KafkaClientSupplier plain) {
    calls.start();
    Set<String> ownTopics = new HashSet<>();
    ownTopics.add(Layout.controlTopic(instance.layout().applicationId()));
    instance.layout().internalTopics(instance.plan()).forEach(topic -> ownTopics.add(topic.name()));
    UnaryOperator<Map<String, Object>> ofConsumer =
        config -> InterceptorFilter.install(InterceptorFilter.OfConsumer.class, config, ownTopics);
    UnaryOperator<Map<String, Object>> ofProducer =
        config -> InterceptorFilter.install(InterceptorFilter.OfProducer.class, config, ownTopics);
    return new KafkaClientSupplier() {
      @Override
      public Admin getAdmin(Map<String, Object> config) {
        return plain.getAdmin(config);
      }

      @Override
      public Producer<byte[], byte[]> getProducer(Map<String, Object> config) {
        return Proxies.wrap(
            Producer.class,
            new InterceptingProducer(
                plain.getProducer(ofProducer.apply(config)), Host.this::streamThread));
      }

      @Override
      public Consumer<byte[], byte[]> getConsumer(Map<String, Object> config) {
        return Proxies.wrap(
            Consumer.class,
            new InterceptingConsumer(
                plain.getConsumer(ofConsumer.apply(config)),
                instance,
                () -> streamThread().tasks()));
      }

      @Override
      public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> config) {
        return plain.getRestoreConsumer(ofConsumer.apply(config));
      }

      @Override
      public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> config) {
        return plain.getGlobalConsumer(ofConsumer.apply(config));
      }
    };
  }

  /** Returns the calls of user code that have run for some seconds, in tasks and on workers. */
  public List<LongCall> longCalls() {
    return calls.calls();
  }

  /**
   * Begins no more work, and gives slow user code a last chance to finish its bundles, so that they
   * need not be done again. Call it before Kafka Streams is closed.
   *
   * @param longer tells whether to go on waiting once the usual time is over
   */
  public void awaitBundles(BooleanSupplier longer) {
    instance.stopWithin(BUNDLES_AT_A_STOP);
    while (instance.busyTasks() > 0
        && (instance.millisLeftToStop() > 0 || longer.getAsBoolean())
        && failure().isEmpty()
        && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(BUNDLE_CHECK_NANOS);
    }
  }

  /** Returns the topology for a TopologyTestDriver, and the handles that a test needs. */
  public TestDriverTopology forTestDriver() {
    workers.skipBackOffs();
    return new TestDriverTopology(instance);
  }

  /** Makes this instance's sources stop, and send the last watermark. */
  public void drain() {
    instance.drain();
  }

  public MetricResults metrics() {
    return instance.metrics().results();
  }

  /** Returns the first failure of a step. After it, the instance must stop and not retry. */
  public Optional<StepFailure> failure() {
    return instance.failure();
  }

  /** Returns each task's progress as of its last bundle, which may not have committed yet. */
  public List<TaskProgress> progress() {
    return instance.tasks().stream().flatMap(task -> task.progress().stream()).toList();
  }

  /** Returns this instance's copy of the views, once it is open. */
  public Optional<ViewStore> views() {
    return instance.viewsIfOpen();
  }

  public long commits() {
    return instance.commits();
  }

  public long aborts() {
    return instance.aborts();
  }

  /** Returns what this instance's tasks share. */
  public InstanceContext application() {
    return instance;
  }

  /** Call once Kafka Streams has closed. */
  @Override
  public void close() {
    calls.close();
    scheduler.shutdownNow();
    try (workers) {
      instance.close(); // It waits for slow teardowns, which closing the workers would interrupt.
    }
  }
}
