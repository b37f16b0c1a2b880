package dev.millrace.testing.internal.driver;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.host.Host;
import dev.millrace.internal.host.TestDriverTopology;
import dev.millrace.internal.inspect.EncodedKeyState;
import dev.millrace.internal.inspect.KeyedStep;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.runtime.InstanceSettings;
import dev.millrace.internal.runtime.LocalQueries;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.StepException;
import dev.millrace.query.KeyState;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.metrics.MetricsEnvironment;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** One run of a plan on a TopologyTestDriver, with a fresh id and state directory. */
public final class DriverRun implements AutoCloseable {
  private static final long LONGEST_SLEEP_MILLIS = 100;

  private final Plan plan;
  private final DrivenInputs inputs = new DrivenInputs();
  private final Host host;
  private final TestDriverTopology driverTopology;
  private final TemporaryApplication temporary;
  private final Set<String> internalTopics = new HashSet<>();
  private final TopologyTestDriver driver;
  private final TestInputTopic<byte[], byte[]> turnTopic;

  /** Starts the run, which does nothing until {@link #giveTurns} is called. */
  public DriverRun(Plan plan, MillraceOptions options, InstantSource clock) {
    this.plan = plan;
    MetricsEnvironment.setMetricsSupported(true);
    FileSystems.setDefaultPipelineOptions(options);
    temporary = new TemporaryApplication(options);
    String id = temporary.id();
    Map<String, Integer> partitions = new HashMap<>();
    inputTopics().forEach(topic -> partitions.put(topic, 1));
    Layout layout = new Layout(id, UUID.randomUUID(), 1, partitions);
    InstanceSettings settings =
        new InstanceSettings(
            InstanceSettings.DEFAULT.transactionTimeout(),
            InstanceSettings.DEFAULT.rocksDbBytes(),
            options.getMaxElementBytes(),
            ValueCoders.UNCHANGED,
            InstanceSettings.DEFAULT.name(),
            options.getSkipInputGaps());
    host = new Host(plan, layout, settings, options, inputs, clock);
    driverTopology = host.forTestDriver();

    Properties properties = new Properties();
    properties.putAll(Host.requiredSettings());
    properties.put(StreamsConfig.APPLICATION_ID_CONFIG, id);
    properties.put(StreamsConfig.STATE_DIR_CONFIG, temporary.directory().toString());
    try {
      driver = new TopologyTestDriver(driverTopology.topology(), properties);
    } catch (RuntimeException e) {
      release();
      throw failure(e);
    }
    turnTopic =
        driver.createInputTopic(
            driverTopology.turnTopic(), new ByteArraySerializer(), new ByteArraySerializer());
    layout.internalTopics(plan).forEach(topic -> internalTopics.add(topic.name()));
    internalTopics.addAll(List.of(driverTopology.turnTopic(), Layout.controlTopic(id)));
  }

  public TopologyTestDriver driver() {
    return driver;
  }

  public Host host() {
    return host;
  }

  public TestDriverTopology driverTopology() {
    return driverTopology;
  }

  public List<String> inputTopics() {
    return plan.stages().stream().flatMap(stage -> stage.topics().stream()).toList();
  }

  public void setWatermark(String topic, Instant watermark) {
    inputs.setWatermark(topic, watermark);
  }

  /** Gives the tasks turns, and returns when all finite work is done. */
  public void giveTurns() {
    try {
      turnTopic.pipeInput(null, (byte[]) null);
    } catch (RuntimeException e) {
      throw failure(e);
    }
    // The driver keeps each record until it is read, so those of internal topics are read here.
    for (String topic : driver.producedTopicNames()) {
      if (internalTopics.contains(topic)) {
        driver
            .createOutputTopic(topic, new ByteArrayDeserializer(), new ByteArrayDeserializer())
            .readValuesToList();
      }
    }
  }

  /**
   * Plays the TestStreams, one event of each in rotation, and lets each event have its whole
   * effect.
   */
  public void playScripts(ManualClock clock) {
    Map<String, Iterator<? extends TestStream.Event<?>>> scripts = new LinkedHashMap<>();
    for (Step.Script script : plan.steps(Step.Script.class)) {
      // A stream that was built from raw events need not end by itself.
      List<TestStream.Event<?>> events = new ArrayList<>(script.stream().getEvents());
      events.add(TestStream.WatermarkEvent.advanceTo(BoundedWindow.TIMESTAMP_MAX_VALUE));
      scripts.put(script.name(), events.iterator());
    }
    giveTurns();
    while (scripts.values().stream().anyMatch(Iterator::hasNext)) {
      scripts.forEach(
          (name, events) -> {
            if (events.hasNext()) {
              TestStream.Event<?> event = events.next();
              if (event instanceof TestStream.ProcessingTimeEvent<?> time) {
                clock.advance(time.getProcessingTimeAdvance());
              } else {
                host.application().script(name).add(event);
              }
              giveTurns();
            }
          });
    }
  }

  /** Gives the tasks turns until the pipeline is done. */
  public void runToEnd() {
    for (giveTurns(); !isDone(); giveTurns()) {
      long dueIn = driverTopology.dueIn();
      if (dueIn == Operator.NEVER) {
        throw new IllegalStateException("The pipeline can never finish.\n" + heldBack());
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(Math.min(dueIn, LONGEST_SLEEP_MILLIS)));
      if (Thread.currentThread().isInterrupted()) {
        throw new IllegalStateException("Interrupted.\n" + heldBack());
      }
    }
  }

  /** Asks the step's task for a key's state, and gives it the turn in which it answers. */
  public KeyState queryKey(String name, @Nullable Object key) {
    KeyedStep step = new KeyedStep(KeyedStep.find(plan, name), host.application().coders());
    CompletableFuture<Optional<EncodedKeyState>> answer =
        new LocalQueries(host.application())
            .ask(step, step.encodeKey(key))
            .orElseThrow(() -> new IllegalStateException("The driver is closed."));
    giveTurns();
    return step.decode(answer.getNow(Optional.empty()).orElseThrow());
  }

  private boolean isDone() {
    return host.progress().stream().filter(TaskProgress::done).count() == plan.stages().size();
  }

  /**
   * Says of each stage that has not finished what it has yet to fire, and what keeps it waiting.
   */
  public String heldBack() {
    return HeldBackReport.of(host, driverTopology.pending());
  }

  /**
   * Returns the exception to throw. A step's failure becomes Beam's exception, with the user's own
   * as its cause.
   */
  private RuntimeException failure(RuntimeException thrown) {
    return host.failure().<RuntimeException>map(StepException::new).orElse(thrown);
  }

  private void release() {
    host.close();
    temporary.close();
  }

  @Override
  public void close() {
    try {
      driver.close();
    } catch (RuntimeException e) {
      // The driver commits as it closes, which throws again for a step whose failure was already
      // reported.
      if (host.failure().isEmpty()) {
        throw e;
      }
    } finally {
      release();
    }
  }
}
