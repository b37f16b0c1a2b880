package dev.millrace.internal.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.internal.cluster.AbandonedTransactions;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.GroupMembers;
import dev.millrace.internal.cluster.InternalTopic;
import dev.millrace.internal.cluster.InternalTopics;
import dev.millrace.internal.cluster.ProvidedTopics;
import dev.millrace.internal.cluster.TopicSetup;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlReader;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.io.UnreadOffset;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.TaskProgress;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.internals.Topic;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reaches a real cluster. It makes each client when it first needs it. */
public final class KafkaBrokers implements Brokers, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaBrokers.class);

  /** A copy fails once the cluster has taken or given nothing for this long. */
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private static final Duration POLL = Duration.ofMillis(10);
  private static final int STABLE_OFFSETS_MILLIS = 1000;
  private static final Map<String, Object> BULK_READS =
      Map.of(
          ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
          "none",
          ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
          10_000,
          ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
          16 << 20,
          ConsumerConfig.RECEIVE_BUFFER_CONFIG,
          -1,
          // The next read waits behind the fetch that the last one has left in flight.
          ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
          (int) POLL.toMillis());
  private static final Map<String, Object> BULK_WRITES =
      Map.of(
          ProducerConfig.COMPRESSION_TYPE_CONFIG,
          "lz4",
          ProducerConfig.BATCH_SIZE_CONFIG,
          256 << 10,
          ProducerConfig.LINGER_MS_CONFIG,
          50,
          ProducerConfig.REQUEST_TIMEOUT_MS_CONFIG,
          (int) Cluster.TIMEOUT.toMillis(),
          ProducerConfig.MAX_BLOCK_MS_CONFIG,
          (int) PATIENCE.toMillis(),
          ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG,
          (int) PATIENCE.toMillis());

  private final String id;
  private final Cluster cluster;
  private final ControlTopic control;
  private final InternalTopics topics;
  private final GroupMembers members;
  private final AtomicReference<@Nullable Exception> sendFailure = new AtomicReference<>();
  private final Callback noteFailure =
      (unused, failure) -> {
        if (failure != null) {
          sendFailure.compareAndSet(null, failure);
        }
      };
  private @Nullable ControlReader latest;
  private @Nullable ControlReader committed;
  private @Nullable Consumer<byte[], byte[]> consumer;
  private @Nullable Producer<byte[], byte[]> controlProducer;
  private @Nullable Producer<byte[], byte[]> producer;

  /** The group's cluster stays the caller's to close. */
  public KafkaBrokers(GroupMembers members, ControlTopic control, InternalTopics topics) {
    this.id = members.applicationId();
    this.cluster = members.cluster();
    this.control = control;
    this.topics = topics;
    this.members = members;
  }

  @Override
  public String applicationId() {
    return id;
  }

  @Override
  public ControlState control() {
    if (latest == null) {
      if (cluster.describe(List.of(control.partition().topic())).isEmpty()) {
        return new ControlState();
      }
      latest = control.open(IsolationLevel.READ_UNCOMMITTED);
    }
    return latest.readTo(cluster.end(control.partition()), Cluster.TIMEOUT);
  }

  @Override
  public List<TaskProgress> progress(long end) {
    if (committed == null) {
      committed = control.open(IsolationLevel.READ_COMMITTED);
    }
    return committed.readTo(end, PATIENCE).progress();
  }

  @Override
  public void writeControl(String key, byte @Nullable [] value) {
    Cluster.await(
        controlProducer()
            .send(
                new ProducerRecord<>(control.partition().topic(), 0, key.getBytes(UTF_8), value)));
  }

  private synchronized Producer<byte[], byte[]> controlProducer() {
    if (controlProducer == null) {
      controlProducer = control.producer(Map.of());
    }
    return controlProducer;
  }

  @Override
  public boolean hasMembers() {
    return !cluster.members(id).isEmpty();
  }

  @Override
  public boolean awaitStopped(BooleanSupplier needless, String refusal) {
    return members.awaitNone(needless, refusal);
  }

  @Override
  public void abortAbandonedTransactions() {
    new AbandonedTransactions(cluster, id).abortIfAllowed();
  }

  @Override
  public Optional<Map<TopicPartition, Long>> groupOffsets() {
    ListConsumerGroupOffsetsOptions stable =
        new ListConsumerGroupOffsetsOptions().requireStable(true).timeoutMs(STABLE_OFFSETS_MILLIS);
    return Cluster.awaitUnless(
            TimeoutException.class,
            cluster.admin().listConsumerGroupOffsets(id, stable).partitionsToOffsetAndMetadata())
        .map(
            found -> {
              Map<TopicPartition, Long> offsets = new HashMap<>();
              found.forEach(
                  (partition, offset) -> {
                    if (offset != null && !UnreadOffset.is(offset)) {
                      offsets.put(partition, offset.offset());
                    }
                  });
              return offsets;
            });
  }

  @Override
  public void moveGroup(Map<TopicPartition, Long> offsets) {
    Map<TopicPartition, OffsetAndMetadata> set = new HashMap<>();
    Set<TopicPartition> deleted = new HashSet<>();
    // An input that has been deleted meanwhile has no offsets, and takes none.
    for (TopicPartition partition :
        partitions(offsets.keySet().stream().map(TopicPartition::topic).distinct().toList())) {
      Long offset = offsets.get(partition);
      if (offset != null && offset == Claim.Offset.NONE) {
        deleted.add(partition);
      } else if (offset != null) {
        set.put(partition, new OffsetAndMetadata(offset));
      }
    }
    try {
      if (!deleted.isEmpty()) {
        Cluster.awaitUnless(
            GroupIdNotFoundException.class,
            cluster.admin().deleteConsumerGroupOffsets(id, deleted).all());
      }
    } catch (GroupAuthorizationException e) {
      // A start may have to finish this, and has no Delete on its group. Such an offset counts as
      // none.
      deleted.forEach(partition -> set.put(partition, UnreadOffset.at(0)));
    }
    if (!set.isEmpty()) {
      Cluster.await(cluster.admin().alterConsumerGroupOffsets(id, set).all());
    }
  }

  @Override
  public Map<String, Topic> describe(Collection<String> names) {
    Map<String, Topic> found = new TreeMap<>();
    cluster
        .describe(names)
        .forEach(
            (name, topic) ->
                found.put(name, new Topic(topic.topicId().toString(), topic.partitions().size())));
    return found;
  }

  @Override
  public void checkCreate(List<Layout.Topic> wanted) {
    new TopicSetup(cluster).check(withControl(wanted));
    new ProvidedTopics(cluster).requireSettings(wanted.stream().map(topics::of).toList());
  }

  @Override
  public void create(List<Layout.Topic> wanted) {
    new TopicSetup(cluster).ensure(withControl(wanted));
  }

  private List<InternalTopic> withControl(List<Layout.Topic> wanted) {
    return Stream.concat(Stream.of(topics.control(id)), wanted.stream().map(topics::of)).toList();
  }

  @Override
  public void delete(Collection<String> names) {
    try {
      cluster.delete(names);
    } catch (TopicAuthorizationException e) {
      LOG.warn("This login may not delete {}. They are no longer used, so have that done.", names);
    }
  }

  @Override
  public Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions) {
    return cluster.offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED);
  }

  @Override
  public Map<TopicPartition, Long> stableEnds(Collection<TopicPartition> partitions) {
    return cluster.offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED);
  }

  @Override
  public Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
    return cluster.offsets(partitions, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED);
  }

  @Override
  public Map<TopicPartition, Long> offsetsAt(Collection<TopicPartition> partitions, long millis) {
    // The ends come first, so that no record is passed over between the two questions.
    Map<TopicPartition, Long> found = stableEnds(partitions);
    // Negative times are the protocol's codes for other questions.
    Map<TopicPartition, Long> recent =
        cluster.offsets(
            partitions,
            OffsetSpec.forTimestamp(Math.max(0, millis)),
            IsolationLevel.READ_COMMITTED);
    recent.values().removeIf(offset -> offset < 0);
    found.putAll(recent);
    return found;
  }

  @Override
  public void read(
      Map<TopicPartition, Long> from, Map<TopicPartition, Long> to, RecordReader reader) {
    if (consumer == null) {
      consumer =
          control.consumer(IsolationLevel.READ_COMMITTED, new ByteArrayDeserializer(), BULK_READS);
    }
    Consumer<byte[], byte[]> client = consumer;
    Map<TopicPartition, Long> open = new HashMap<>(to);
    open.entrySet()
        .removeIf(end -> from.getOrDefault(end.getKey(), Long.MAX_VALUE) >= end.getValue());
    if (open.isEmpty()) {
      return;
    }
    client.assign(open.keySet());
    client.resume(open.keySet());
    open.keySet().forEach(partition -> client.seek(partition, requireNonNull(from.get(partition))));
    for (long heard = millis(); !open.isEmpty(); ) {
      ConsumerRecords<byte[], byte[]> records = client.poll(POLL);
      for (TopicPartition partition : records.partitions()) {
        long end = open.getOrDefault(partition, 0L);
        for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
          if (record.offset() < end) {
            reader.accept(record);
          }
        }
      }
      if (!records.nextOffsets().isEmpty() || !records.isEmpty()) {
        heard = millis();
      } else if (millis() - heard > PATIENCE.toMillis()) {
        throw new TimeoutException("Could not read up to " + open);
      }
      List<TopicPartition> done =
          open.keySet().stream()
              .filter(
                  partition ->
                      client.position(partition, PATIENCE) >= open.getOrDefault(partition, 0L))
              .toList();
      client.pause(done);
      done.forEach(open::remove);
    }
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The callback keeps the first failure.
  public void send(String topic, int partition, byte @Nullable [] key, byte @Nullable [] value) {
    checkSends();
    if (producer == null) {
      producer = control.producer(BULK_WRITES);
    }
    producer.send(new ProducerRecord<>(topic, partition, key, value), noteFailure);
  }

  @Override
  public void flush() {
    if (producer != null) {
      producer.flush();
    }
    checkSends();
  }

  private void checkSends() {
    Exception failure = sendFailure.get();
    if (failure != null) {
      throw failure instanceof KafkaException known ? known : new KafkaException(failure);
    }
  }

  @Override
  public long millis() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  @Override
  public void pause(long millis) {
    Cluster.pause(millis);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // Closing the timer ends the task.
  public Repetition everySecond(Runnable action) {
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    timer.scheduleWithFixedDelay(
        () -> {
          try {
            action.run();
          } catch (KafkaException e) {
            LOG.debug("The next attempt follows in a second.", e);
          }
        },
        1,
        1,
        TimeUnit.SECONDS);
    return timer::shutdownNow;
  }

  @Override
  public synchronized void close() {
    Stream.of(latest, committed).filter(Objects::nonNull).forEach(ControlReader::close);
    Stream.of(producer, controlProducer)
        .filter(Objects::nonNull)
        .forEach(each -> each.close(Duration.ZERO));
    if (consumer != null) {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }
}
