package dev.millrace.simulation.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.store.Disk;
import dev.millrace.simulation.kafka.PartitionLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.internals.Topic;
import org.jspecify.annotations.Nullable;

/**
 * One process that works on a simulated application from outside. The simulation goes on between
 * its calls, and a listener can crash or freeze it before and after each.
 */
public final class SimulatedBrokers implements Brokers {
  /** What such processes share, beside the logs. */
  public static final class Metadata {
    private final Map<String, Topic> topics = new TreeMap<>();
    private final List<Consumer<ControlState>> control = new ArrayList<>();
    private long pauses;

    /** Notes the topics that the simulation has made for a job. */
    public Metadata(Job job) {
      job.layout().inputPartitions().forEach(this::add);
      job.layout()
          .internalTopics(job.plan())
          .forEach(topic -> add(topic.name(), topic.partitions()));
    }

    private void add(String name, int partitions) {
      topics.put(name, new Topic(name, partitions));
    }

    public Set<String> topics() {
      return topics.keySet();
    }
  }

  private static final int SENDS_FOR_A_STEP = 200;

  private final Simulation simulation;
  private final Metadata metadata;
  private final Consumer<String> steps;
  private final Predicate<ConsumerRecord<byte[], byte[]>> visible;
  private final List<ProducerRecord<byte[], byte[]>> unsent = new ArrayList<>();
  private final ControlState control = new ControlState();
  private final ControlState committed = new ControlState();
  private int controlRead;
  private long committedRead;
  private long millis;

  /**
   * Starts the process.
   *
   * @param steps hears the name of each step, and throws from then on if the process dies there
   * @param visible tells whether a record had been written at all
   */
  public SimulatedBrokers(
      Simulation simulation,
      Metadata metadata,
      Consumer<String> steps,
      Predicate<ConsumerRecord<byte[], byte[]>> visible) {
    this.simulation = simulation;
    this.metadata = metadata;
    this.steps = steps;
    this.visible = visible;
  }

  private <T> T ask(String step, Supplier<T> answer) {
    steps.accept(step);
    if (simulation.environment.oneIn(3)) {
      pause(simulation.environment.random().nextInt(20));
    }
    return answer.get();
  }

  private void change(String step, Runnable change) {
    steps.accept("before " + step);
    change.run();
    steps.accept("after " + step);
  }

  private PartitionLog log(TopicPartition partition) {
    if (!metadata.topics.containsKey(partition.topic()) && !partition.equals(controlPartition())) {
      throw new UnknownTopicOrPartitionException(partition.toString());
    }
    return simulation.kafka.log(partition);
  }

  @Override
  public String applicationId() {
    return simulation.job.layout().applicationId();
  }

  @Override
  public ControlState control() {
    return ask(
        "control",
        () -> {
          for (; controlRead < metadata.control.size(); controlRead++) {
            metadata.control.get(controlRead).accept(control);
          }
          return control;
        });
  }

  @Override
  public List<TaskProgress> progress(long end) {
    PartitionLog log = ask("progress", () -> log(controlPartition()));
    while (log.stableEnd() < end) {
      pause(20);
    }
    PartitionLog.Fetch fetch = log.read(committedRead, end - committedRead);
    fetch.records().forEach(each -> committed.apply(new String(each.key(), UTF_8), each.value()));
    committedRead = fetch.next();
    return committed.progress();
  }

  @Override
  public void writeControl(String key, byte @Nullable [] value) {
    change(
        "writeControl",
        () -> {
          metadata.control.add(state -> state.apply(key, value));
          simulation.kafka.append(
              new ProducerRecord<>(controlPartition().topic(), 0, key.getBytes(UTF_8), value));
          if (key.equals(ControlState.PAUSE_KEY)) {
            long request = value == null ? 0 : ++metadata.pauses;
            simulation.tellEveryInstance(instance -> instance.pause().follow(request));
          }
        });
  }

  @Override
  public boolean hasMembers() {
    return ask("hasMembers", () -> !simulation.isStopped());
  }

  @Override
  public boolean awaitStopped(BooleanSupplier needless, String refusal) {
    if (hasMembers()) {
      throw new IllegalStateException(refusal + " while an instance runs.");
    }
    return true;
  }

  @Override
  public void abortAbandonedTransactions() {
    // The model's transactions time out soon enough, as they do where this is not allowed.
  }

  @Override
  public Optional<Map<TopicPartition, Long>> groupOffsets() {
    return ask(
        "groupOffsets",
        () -> {
          Map<TopicPartition, Long> offsets = new HashMap<>();
          try {
            metadata.topics.forEach(
                (name, topic) ->
                    IntStream.range(0, topic.partitions())
                        .mapToObj(number -> new TopicPartition(name, number))
                        .forEach(
                            partition ->
                                simulation
                                    .kafka
                                    .committedOffset(partition)
                                    .ifPresent(offset -> offsets.put(partition, offset.offset()))));
          } catch (TimeoutException e) {
            return Optional.empty();
          }
          return Optional.of(offsets);
        });
  }

  @Override
  public void moveGroup(Map<TopicPartition, Long> offsets) {
    for (boolean deletions : new boolean[] {true, false}) {
      change(
          "moveGroup",
          () ->
              offsets.forEach(
                  (partition, offset) -> {
                    if (deletions == (offset == Claim.Offset.NONE)) {
                      simulation.kafka.moveOffset(
                          partition,
                          deletions
                              ? Optional.empty()
                              : Optional.of(new OffsetAndMetadata(offset)));
                    }
                  }));
    }
  }

  @Override
  public Map<String, Topic> describe(Collection<String> topics) {
    Map<String, Topic> found = ask("describe", () -> new TreeMap<>(metadata.topics));
    found.keySet().retainAll(topics);
    return found;
  }

  @Override
  public void checkCreate(List<Layout.Topic> topics) {
    steps.accept("checkCreate");
  }

  @Override
  public void create(List<Layout.Topic> topics) {
    inTwoSteps(
        "create",
        topics,
        topic -> {
          metadata.add(topic.name(), topic.partitions());
          simulation.kafka.createTopic(topic.name(), topic.partitions(), 0);
        });
  }

  @Override
  public void delete(Collection<String> topics) {
    inTwoSteps("delete", List.copyOf(topics), metadata.topics::remove);
  }

  private <T> void inTwoSteps(String step, List<T> items, Consumer<T> action) {
    change(step, () -> items.subList(0, items.size() / 2).forEach(action));
    change(step, () -> items.subList(items.size() / 2, items.size()).forEach(action));
  }

  private Map<TopicPartition, Long> offsets(
      String step, Collection<TopicPartition> partitions, ToLongFunction<PartitionLog> offset) {
    return ask(
        step,
        () -> {
          Map<TopicPartition, Long> found = new HashMap<>();
          partitions.forEach(partition -> found.put(partition, offset.applyAsLong(log(partition))));
          return found;
        });
  }

  @Override
  public Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions) {
    return offsets("starts", partitions, PartitionLog::start);
  }

  @Override
  public Map<TopicPartition, Long> stableEnds(Collection<TopicPartition> partitions) {
    return offsets("stableEnds", partitions, PartitionLog::stableEnd);
  }

  @Override
  public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
    Map<TopicPartition, Long> ends = offsets("ends", partitions, PartitionLog::end);
    steps.accept("after ends");
    return ends;
  }

  @Override
  public Map<TopicPartition, Long> offsetsAt(Collection<TopicPartition> partitions, long time) {
    return offsets(
        "offsetsAt",
        partitions,
        log ->
            log.read(log.start(), log.end()).records().stream()
                .filter(record -> record.timestamp() >= time)
                .mapToLong(ConsumerRecord::offset)
                .findFirst()
                .orElse(log.stableEnd()));
  }

  @Override
  public void read(
      Map<TopicPartition, Long> from, Map<TopicPartition, Long> to, RecordReader reader) {
    ask("read", () -> from)
        .forEach(
            (partition, start) -> {
              long count = to.getOrDefault(partition, 0L) - start;
              if (count > 0) {
                PartitionLog log = log(partition);
                if (partition.topic().endsWith("-shuffle") && simulation.environment.oneIn(20)) {
                  purge(partition, log);
                }
                if (start < log.start()) {
                  throw new OffsetOutOfRangeException(Map.of(partition, start));
                }
                log.read(start, count).records().stream().filter(visible).forEach(reader::accept);
              }
            });
  }

  /** Does what Kafka Streams may do at any time. */
  private void purge(TopicPartition partition, PartitionLog log) {
    try {
      simulation
          .kafka
          .committedOffset(partition)
          .ifPresent(offset -> log.deleteBefore(offset.offset()));
    } catch (TimeoutException e) {
      simulation.environment.trace(partition, "A purge is put off.");
    }
  }

  @Override
  public void send(String topic, int partition, byte @Nullable [] key, byte @Nullable [] value) {
    unsent.add(new ProducerRecord<>(topic, partition, key, value));
    if (unsent.size() == SENDS_FOR_A_STEP) {
      flush();
    }
  }

  @Override
  public void flush() {
    inTwoSteps(
        "send",
        unsent,
        record -> {
          log(new TopicPartition(record.topic(), record.partition()));
          simulation.kafka.append(record);
        });
    unsent.clear();
  }

  @Override
  public long millis() {
    return millis;
  }

  @Override
  public void pause(long pause) {
    millis += pause;
    simulation.runUntil(() -> false, Duration.ofMillis(pause));
  }

  @Override
  public Repetition everySecond(Runnable action) {
    // No other process runs while this one is awake, so nobody would hear it.
    return () -> {};
  }

  /** Returns a disk for a rescale. */
  public Disk newDisk() {
    return new Drive(simulation.environment.random()).open("scratch");
  }
}
