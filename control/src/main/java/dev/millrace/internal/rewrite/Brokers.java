package dev.millrace.internal.rewrite;

import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.progress.TaskProgress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * All that a rescale, a snapshot, a restore or a replay asks of one application's cluster. One
 * thread calls it, but for the action of {@link #everySecond}.
 */
public interface Brokers {
  /** What the cluster has under a topic's name. */
  record Topic(String id, int partitions) {}

  /** Something that goes on until it is closed. */
  interface Repetition extends AutoCloseable {
    @Override
    void close();
  }

  /** Takes the records of a {@link #read}. */
  interface RecordReader {
    void accept(ConsumerRecord<byte[], byte[]> record);
  }

  String applicationId();

  /** Reads the control topic to its end, past open transactions. It may not exist. */
  ControlState control();

  /** Returns what the tasks have committed about themselves, up to an offset of that topic. */
  List<TaskProgress> progress(long end);

  /** Writes to the control topic, and waits for the answer. */
  void writeControl(String key, byte @Nullable [] value);

  boolean hasMembers();

  /**
   * Waits out the dead members of the application's group.
   *
   * @param needless ends the wait, with the result false
   * @param refusal what cannot be done, if one is alive
   * @throws IllegalStateException if one is alive
   */
  boolean awaitStopped(BooleanSupplier needless, String refusal);

  /** Aborts the open transactions of instances that have left the group. */
  void abortAbandonedTransactions();

  /** Returns the group's offsets, or nothing while a transaction is about to change one. */
  Optional<Map<TopicPartition, Long>> groupOffsets();

  /** Sets some of the group's offsets, and deletes those given as {@link Claim.Offset#NONE}. */
  void moveGroup(Map<TopicPartition, Long> offsets);

  /** Describes those of the topics that exist. */
  Map<String, Topic> describe(Collection<String> topics);

  /** Throws what {@link #create} would, and creates nothing. */
  void checkCreate(List<Layout.Topic> topics);

  /** Creates the control topic and these, where they are missing. */
  void create(List<Layout.Topic> topics);

  /** Deletes those of the topics that exist, or logs that it may not. */
  void delete(Collection<String> topics);

  Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions);

  /** Returns the offsets at which the first open transactions begin, or else the ends. */
  Map<TopicPartition, Long> stableEnds(Collection<TopicPartition> partitions);

  Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions);

  /** Returns the offset of each first record that is this recent, or else the stable end. */
  Map<TopicPartition, Long> offsetsAt(Collection<TopicPartition> partitions, long millis);

  /**
   * Reads the committed records of the partitions in {@code from}, each in order.
   *
   * @throws OffsetOutOfRangeException if some of them have been deleted
   */
  void read(Map<TopicPartition, Long> from, Map<TopicPartition, Long> to, RecordReader reader);

  /** Sends a record outside any transaction. A failure may show only in a later call. */
  void send(String topic, int partition, byte @Nullable [] key, byte @Nullable [] value);

  /** Returns once the brokers have all that was sent. */
  void flush();

  /** Returns a time that never falls, from any origin. */
  long millis();

  void pause(long millis);

  /** Repeats an action on another thread, and goes on if the cluster fails it. */
  Repetition everySecond(Runnable action);

  /** Returns the partitions of those of the topics that exist. */
  default List<TopicPartition> partitions(Collection<String> topics) {
    List<TopicPartition> all = new ArrayList<>();
    describe(topics)
        .forEach(
            (name, topic) ->
                IntStream.range(0, topic.partitions())
                    .forEach(number -> all.add(new TopicPartition(name, number))));
    return all;
  }

  /** Returns what the tasks have committed before the control topic's first open transaction. */
  default List<TaskProgress> stableProgress() {
    return progress(stableEnds(List.of(controlPartition())).getOrDefault(controlPartition(), 0L));
  }

  default TopicPartition controlPartition() {
    return new TopicPartition(Layout.controlTopic(applicationId()), 0);
  }
}
