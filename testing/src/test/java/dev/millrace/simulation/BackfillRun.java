package dev.millrace.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.flow.Backfills;
import dev.millrace.internal.flow.FlowLimits;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.simulation.host.Environment;
import dev.millrace.simulation.host.FaultSchedule;
import dev.millrace.simulation.host.Job;
import dev.millrace.simulation.host.Simulation;
import dev.millrace.simulation.host.ThreadProducer;
import dev.millrace.simulation.kafka.PartitionLog;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** One seed's run of a job over a history, of which one topic is read slowly. */
final class BackfillRun {
  private static final int SAMPLE_MILLIS = 100;

  /** These are the reasons for a pause that tasks have committed. */
  final Set<String> pauses = new HashSet<>();

  private final long seed;
  private final Job job;
  private final Environment environment;
  private final Simulation simulation;
  private final Map<TopicPartition, Long> offsets = new HashMap<>();
  private ReadThrottle throttle;
  private long sampledMillis;

  BackfillRun(Job job, long seed, int faults, FlowLimits limits) {
    this.job = job;
    this.seed = seed;
    environment = new Environment(seed, 1_700_000_000_000L);
    simulation =
        new Simulation(
            job, environment, new FaultSchedule(environment, faults, 100), ThreadProducer::new);
    simulation.limitFlow(limits);
  }

  void load(String topic, int count, int bytes) {
    Backfills.history(topic, count, bytes)
        .map(
            record ->
                new ProducerRecord<>(
                    topic,
                    record.partition(),
                    record.timestamp(),
                    record.key().getBytes(UTF_8),
                    record.value().getBytes(UTF_8)))
        .forEach(simulation.kafka()::append);
  }

  void slowDown(String topic, long bytesPerMilli) {
    throttle =
        new ReadThrottle(partitions(topic).map(simulation.kafka()::log).toList(), bytesPerMilli);
  }

  /** Returns the topic in front of the stage whose name starts so. */
  String shuffleOf(String step) {
    return job.layout().inputs(stage(step)).get(0);
  }

  private Stage stage(String step) {
    return job.plan().stages().stream()
        .filter(stage -> stage.name().startsWith(step))
        .findFirst()
        .orElseThrow();
  }

  /** Returns the committed output watermarks of the stage whose name starts so. */
  LongStream watermarks(String step) {
    String id = stage(step).id();
    return simulation.committed().progress().stream()
        .filter(task -> task.stage().equals(id))
        .mapToLong(TaskProgress::outputWatermark);
  }

  /** Returns the least offset that is committed for the partitions with a history. */
  long leastOffset(String topic) {
    return partitions(topic).mapToLong(this::committed).min().orElseThrow();
  }

  long backlogBytes(String topic) {
    return partitions(topic)
        .mapToLong(
            partition -> {
              PartitionLog log = simulation.kafka().log(partition);
              return LongStream.range(committed(partition), log.end()).map(log::bytesAt).sum();
            })
        .sum();
  }

  private long committed(TopicPartition partition) {
    try {
      simulation
          .kafka()
          .committedOffset(partition)
          .ifPresent(at -> offsets.put(partition, at.offset()));
    } catch (TimeoutException e) {
      // A commit is under way, so the offset before it still counts.
    }
    return offsets.getOrDefault(partition, 0L);
  }

  private static Stream<TopicPartition> partitions(String topic) {
    return IntStream.range(0, Backfills.PARTITIONS)
        .mapToObj(each -> new TopicPartition(topic, each));
  }

  /** Runs until the goal is reached, and asks for it ten times in a virtual second. */
  void runUntil(BooleanSupplier goal) {
    BooleanSupplier sampled =
        () -> {
          throttle.advanceTo(environment.now());
          if (environment.now() - sampledMillis < SAMPLE_MILLIS) {
            return false;
          }
          sampledMillis = environment.now();
          simulation.committed().progress().forEach(task -> pauses.add(task.flow().pause()));
          return goal.getAsBoolean();
        };
    assertThat(simulation.runUntil(sampled, Duration.ofMinutes(5)))
        .as(() -> "Seed %d is stuck at %s".formatted(seed, simulation.committed().progress()))
        .isTrue();
  }

  /** Drains the job, checks that nothing is left or paused, and returns the output. */
  List<String> drain() {
    simulation.tellEveryInstance(InstanceContext::drain);
    runUntil(
        () ->
            simulation.committed().isDone()
                && simulation.kafka().isQuiet()
                && simulation.committed().progress().stream()
                    .allMatch(task -> task.flow().pause().isEmpty()));
    assertThat(simulation.committed().fallenWatermarks()).as("Seed %d", seed).isEmpty();
    assertThat(simulation.committed().rowsOfWindows()).as("Seed %d", seed).isEmpty();
    return simulation.output(job.outputTopics().get(0));
  }
}
