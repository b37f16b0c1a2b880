package dev.millrace.simulation.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.flow.FlowLimits;
import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.task.StepException;
import dev.millrace.internal.viewstore.ViewStore;
import dev.millrace.simulation.kafka.PartitionLog;
import dev.millrace.simulation.kafka.SimulatedGroup;
import dev.millrace.simulation.kafka.SimulatedKafka;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Runs the real engine as two instances on a model of Kafka, in one thread and on a virtual clock.
 * The seed decides all that a real cluster leaves to chance, so a run can be repeated exactly.
 */
public final class Simulation {
  static final Duration TRANSACTION_TIMEOUT = Duration.ofSeconds(3);
  static final String OTHER_NODES_TOPIC = "other-node";

  private static final List<String> INSTANCES = List.of("A", "B");
  private static final int LONGEST_DOWNTIME_MILLIS = 1500;
  private static final int LONGEST_IDLE_STEP_MILLIS = 20;
  private static final int STEPS_FOR_A_LOOK_AT_MARKERS = 300;
  private static final int DEEPEST_NESTING = 2;

  /** A store keeps a changelog that is shorter than this off the disk. */
  private static final int LONG_CHANGELOG = 1000;

  Job job;
  @Nullable FlowLimits flowLimits;
  final Environment environment;
  final FaultSchedule faults;
  final SimulatedKafka kafka;
  SimulatedGroup<Job.TaskId> group;
  final Function<ThreadProducer.Parts, ThreadProducer> producers;
  final InstanceMetrics metrics = new InstanceMetrics();

  private CommittedState committed;
  private Consumer<ConsumerRecord<byte[], byte[]>> commitListener = record -> {};
  private final Map<String, Drive> drives = new HashMap<>();
  private final Map<String, Long> startsMillis = new TreeMap<>();
  private final List<SimulatedProcess> processes = new ArrayList<>();
  private final List<Consumer<InstanceContext>> orders = new ArrayList<>();
  private final Deque<ProducerRecord<byte[], byte[]>> input = new ArrayDeque<>();
  private final Deque<Long> inputMillis = new ArrayDeque<>();
  private final int threadCount;
  private int nesting;
  private long outageMillis;

  /** A failure in a nested step must not look like a failure of the step around it. */
  private @Nullable Throwable failure;

  public Simulation(
      Job job,
      Environment environment,
      FaultSchedule faults,
      Function<ThreadProducer.Parts, ThreadProducer> producers) {
    this.job = job;
    this.environment = environment;
    this.faults = faults;
    this.producers = producers;
    committed = new CommittedState(job);
    SplittableRandom random = environment.random();
    kafka = new SimulatedKafka(environment::now, random, TRANSACTION_TIMEOUT, this::noteCommitted);
    group =
        new SimulatedGroup<>(job.tasks(), environment::now, random, environment.oneOf(300, 1500));
    threadCount = environment.oneOf(1, 2);
    createTopics();
    for (String name : INSTANCES) {
      drives.put(name, new Drive(random));
      startsMillis.put(name, environment.now() + random.nextInt(100));
    }
  }

  private void createTopics() {
    Layout layout = job.layout();
    int changelogStart = environment.oneOf(0, LONG_CHANGELOG, LONG_CHANGELOG);
    for (Layout.Topic topic : layout.internalTopics(job.plan())) {
      int start = topic.kind() == Layout.Kind.CHANGELOG ? changelogStart : 0;
      kafka.createTopic(topic.name(), topic.partitions(), start);
    }
    layout.inputPartitions().forEach((topic, count) -> kafka.createTopic(topic, count, 0));
    job.outputTopics().forEach(topic -> kafka.createTopic(topic, layout.shufflePartitions(), 0));
    kafka.createTopic(Layout.controlTopic(layout.applicationId()), 1, 0);
    kafka.createTopic(OTHER_NODES_TOPIC, 1, 0);
  }

  /** Appends a user's record when its time comes. Records must be given in the order of time. */
  public void appendAt(long millis, ProducerRecord<byte[], byte[]> record) {
    inputMillis.add(millis);
    input.add(record);
  }

  /** Does something to each instance, also to those that start later. */
  public void tellEveryInstance(Consumer<InstanceContext> order) {
    orders.add(order);
    processes.forEach(process -> order.accept(process.instance));
  }

  /** Turns flow control on. Call it before the run starts. */
  public void limitFlow(FlowLimits limits) {
    flowLimits = limits;
  }

  /** Kills every instance. Those that start from now on run a job with the same stages. */
  public void upgrade(Job next) {
    List.copyOf(processes).forEach(SimulatedProcess::kill);
    job = next;
  }

  /** Kills every instance, and starts none until {@link #resume}. */
  public void stop() {
    List.copyOf(processes).forEach(SimulatedProcess::kill);
    startsMillis.clear();
  }

  /** Starts instances of a job that may have other topics and tasks, on wiped drives. */
  public void resume(Job next) {
    job = next;
    group = new SimulatedGroup<>(job.tasks(), environment::now, environment.random(), 300);
    committed = new CommittedState(job);
    for (Layout.Topic topic : job.layout().internalTopics(job.plan())) {
      for (int partition = 0; partition < topic.partitions(); partition++) {
        PartitionLog log = kafka.log(new TopicPartition(topic.name(), partition));
        log.read(log.start(), log.end()).records().forEach(committed::add);
      }
    }
    drives.values().forEach(Drive::wipe);
    INSTANCES.forEach(name -> startsMillis.put(name, environment.now()));
  }

  boolean isStopped() {
    return processes.isEmpty() && startsMillis.isEmpty();
  }

  /** The listener gets each record at the moment at which its transaction commits. */
  public void onCommit(Consumer<ConsumerRecord<byte[], byte[]>> listener) {
    commitListener = listener;
  }

  private void noteCommitted(ConsumerRecord<byte[], byte[]> record) {
    committed.add(record);
    commitListener.accept(record);
  }

  /** Returns what a consumer of committed records finds in an output topic. */
  public List<String> output(String topic) {
    return kafka.readCommitted(topic).stream().map(value -> new String(value, UTF_8)).toList();
  }

  public SimulatedKafka kafka() {
    return kafka;
  }

  public CommittedState committed() {
    return committed;
  }

  public InstanceMetrics metrics() {
    return metrics;
  }

  /** Returns each running instance's copy of the views. */
  public List<ViewStore> views() {
    return processes.stream().flatMap(each -> each.instance.viewsIfOpen().stream()).toList();
  }

  /** Returns whether all input so far has had its whole effect, and that has been committed. */
  public boolean isIdle() {
    return kafka.isQuiet()
        && group.isStable()
        && processes.stream().flatMap(each -> each.actors.stream()).allMatch(Actor::isIdle);
  }

  /**
   * Runs until the goal is reached, and returns false if it is not within this much virtual time.
   * The time for which the brokers are away does not count.
   *
   * @throws StepException if a step of the pipeline fails
   */
  public boolean runUntil(BooleanSupplier goal, Duration patience) {
    long deadline = environment.now() - outageMillis + patience.toMillis();
    while (!goal.getAsBoolean()) {
      if (environment.now() - outageMillis > deadline) {
        return false;
      }
      step();
      if (failure instanceof Error error) {
        throw error;
      } else if (failure != null) {
        throw (RuntimeException) failure;
      }
    }
    return true;
  }

  /** Lets all other threads run, while the caller's stands still in the middle of its step. */
  void runOthersFor(long millis) {
    if (nesting < DEEPEST_NESTING) {
      nesting++;
      for (long end = environment.now() + millis; environment.now() < end && failure == null; ) {
        step();
      }
      nesting--;
    }
  }

  private void step() {
    if (faults.happens(Fault.BROKER_OUTAGE, "Kafka")) {
      int outage = environment.oneOf(500, 4000, 40_000);
      outageMillis += outage;
      advance(outage);
    }
    if (faults.happens(Fault.TASK_MOVE, "Kafka")) {
      group.rebalance();
    }
    kafka.step();
    if (environment.oneIn(STEPS_FOR_A_LOOK_AT_MARKERS)) {
      kafka.repairMarkersOfIdleProducers();
    }
    group.step();
    startProcesses();
    Actor chosen = null;
    SimulatedProcess owner = null;
    long wake = environment.now() + LONGEST_IDLE_STEP_MILLIS;
    int awake = 0;
    for (SimulatedProcess process : processes) {
      for (Actor actor : process.actors) {
        if (process.isRunning() && !actor.inStep) {
          wake = Math.min(wake, actor.wakeMillis);
          if (actor.wakeMillis <= environment.now() && environment.oneIn(++awake)) {
            chosen = actor;
            owner = process;
          }
        }
      }
    }
    if (chosen != null) {
      run(owner, chosen);
    }
    advance(chosen == null ? wake - environment.now() : environment.random().nextInt(3));
  }

  private void run(SimulatedProcess process, Actor actor) {
    try {
      actor.inStep = true;
      long pause = actor.step();
      actor.inStep = false;
      actor.wakeMillis = environment.now() + pause;
      process.checkAlive();
      process.restartIfDue();
    } catch (RuntimeException | Error e) {
      if (failure == null && process.isAlive()) {
        failure = process.instance.failure().<Throwable>map(StepException::new).orElse(e);
      }
    }
  }

  private void advance(long millis) {
    environment.advance(millis);
    while (!input.isEmpty() && inputMillis.element() <= environment.now()) {
      inputMillis.remove();
      kafka.append(input.remove());
    }
  }

  private void startProcesses() {
    for (String name : INSTANCES) {
      if (startsMillis.getOrDefault(name, Long.MAX_VALUE) <= environment.now()) {
        startsMillis.remove(name);
        environment.trace(name, "The process starts.");
        SimulatedProcess process = new SimulatedProcess(this, name, drives.get(name), threadCount);
        orders.forEach(order -> order.accept(process.instance));
        processes.add(process);
      }
    }
  }

  void ended(SimulatedProcess process) {
    processes.remove(process);
    startsMillis.put(
        process.name, environment.now() + environment.random().nextInt(LONGEST_DOWNTIME_MILLIS));
  }

  /** Closes the instances that are running, which tears down their DoFns. */
  public void close() {
    faults.stop();
    nesting = DEEPEST_NESTING;
    processes.forEach(SimulatedProcess::close);
  }

  /** Closes them without a commit, as Kafka Streams does when a step has failed. */
  public void closeAfterFailure() {
    faults.stop();
    nesting = DEEPEST_NESTING;
    processes.forEach(SimulatedProcess::closeDirty);
  }
}
