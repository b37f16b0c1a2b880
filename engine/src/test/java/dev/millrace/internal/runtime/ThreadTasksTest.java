package dev.millrace.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.binding.TopicBindings;
import dev.millrace.internal.io.UnreadOffset;
import dev.millrace.internal.metrics.InstanceMetrics;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.store.RowStore;
import dev.millrace.internal.task.Mailbox;
import dev.millrace.internal.task.ManualTaskClock;
import dev.millrace.internal.transaction.TasksLostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One task that emits an Impulse, under a host that the test plays. */
class ThreadTasksTest {
  private final ManualTaskClock clock = new ManualTaskClock(1_000_000);
  private final List<ProducerRecord<byte[], byte[]>> sent = new ArrayList<>();
  private final ManualTaskThread taskThread = new ManualTaskThread();
  private MockConsumer<byte[], byte[]> consumer;
  private InstanceContext instance;
  private ThreadTasks thread;
  private InputFetcher fetcher;
  private AssignedTask task;
  private TopicPartition input;

  @BeforeEach
  void assignTheTask(@TempDir Path directory) {
    Pipeline pipeline = Pipeline.create();
    pipeline.apply(Impulse.create());
    Plan plan = Plan.of(pipeline, TopicBindings.NONE);
    Layout layout = new Layout("app", new UUID(0, 0), 1, Map.of());
    instance =
        new InstanceContext(
            plan,
            layout,
            InstanceSettings.DEFAULT,
            pipeline.getOptions(),
            null,
            new InstanceContext.Resources(clock, null, null, 1 << 28),
            new InstanceMetrics());
    thread = new ThreadTasks(instance, move -> {});
    RowStore rows =
        new RowStore(
            directory,
            instance.memory(),
            layout.incarnation(),
            (key, value) -> task.log(key, value));
    task =
        new AssignedTask(
            instance,
            plan.stages().get(0),
            0,
            new AssignedTask.Resources(rows, sent::add, taskThread, directory));
    thread.add(task);
    input = task.inbox().partitions().iterator().next();
    consumer = new MockConsumer<>("none");
    consumer.assign(List.of(input));
    consumer.updateBeginningOffsets(Map.of(input, 7L));
    fetcher = new InputFetcher(consumer, instance, thread);
  }

  private AssignedTask poll() {
    fetcher.poll(Duration.ZERO);
    return fetcher.nextTurn();
  }

  private Map<TopicPartition, OffsetAndMetadata> commit(
      Map<TopicPartition, OffsetAndMetadata> known) {
    Map<TopicPartition, OffsetAndMetadata> committed = new HashMap<>();
    thread.transaction().begun();
    thread.endBundle(task);
    thread.sendOffsets(known, committed::putAll);
    thread.commit(() -> {});
    return committed;
  }

  private AssignedTask addSecondTask(Path directory) {
    AssignedTask second =
        new AssignedTask(
            instance,
            task.task().context().stage(),
            1,
            new AssignedTask.Resources(
                new RowStore(directory, instance.memory(), new UUID(0, 0), (key, value) -> {}),
                sent::add,
                new ManualTaskThread(),
                directory));
    thread.add(second);
    return second;
  }

  @Test
  void aRequestForACommitOutlivesTheCloseOfAnotherTask(@TempDir Path directory) {
    thread.turn(poll());
    commit(Map.of());
    Mailbox mailbox = task.task().context().mailbox();
    mailbox.post(() -> {});
    thread.turn(poll());
    mailbox.post(() -> clock.advance(5_000));
    assertThat(new PollLoop(fetcher).poll(Duration.ZERO).due()).containsExactly(task);

    thread.close(addSecondTask(directory));

    assertThat(thread.turn(task)).isTrue();
  }

  @Test
  void theBeginningsOfAllNewTasksTakeOneLookup(@TempDir Path directory) {
    AssignedTask second = addSecondTask(directory);
    TopicPartition other = new TopicPartition(input.topic(), 1);
    List<Integer> lookups = new ArrayList<>();
    MockConsumer<byte[], byte[]> counting =
        new MockConsumer<>("none") {
          @Override
          public Map<TopicPartition, Long> beginningOffsets(
              Collection<TopicPartition> partitions, Duration timeout) {
            lookups.add(partitions.size());
            return Map.of(input, 7L, other, 9L);
          }
        };
    counting.assign(List.of(input, other));

    new InputFetcher(counting, instance, thread).poll(Duration.ZERO);

    assertThat(lookups).containsExactly(2);
    assertThat(thread.placed()).containsExactly(task, second);
    assertThat(counting.position(input)).isEqualTo(7);
    assertThat(counting.position(other)).isEqualTo(9);
  }

  @Test
  void aPausedHostIsOfferedOneTurnASecond() {
    assertThat(poll()).isSameAs(task);

    clock.advance(999);
    assertThat(poll()).isNull();
    clock.advance(1);
    assertThat(poll()).isSameAs(task);
  }

  @Test
  void noTurnComesBetweenTheRequestForACommitAndTheCommit() {
    assertThat(thread.turn(poll())).isFalse();
    assertThat(thread.turn(poll())).as("With nothing left to do, it asks for a commit").isTrue();
    instance.drain();

    assertThat(poll()).isNull();
    commit(Map.of());
    assertThat(poll()).as("The mail makes it due").isSameAs(task);
  }

  @Test
  void onlyATasksFirstTurnAndTheRequestForACommitNeedTheHost() {
    PollLoop loop = new PollLoop(fetcher);
    thread.turn(poll());
    commit(Map.of());
    List<String> turns = new ArrayList<>();
    Mailbox mailbox = task.task().context().mailbox();

    mailbox.post(() -> turns.add("first"));
    assertThat(loop.poll(Duration.ZERO).due()).containsExactly(task);
    assertThat(turns).isEmpty();
    assertThat(thread.turn(task)).isFalse();

    mailbox.post(() -> turns.add("second"));
    assertThat(loop.poll(Duration.ZERO).due()).isEmpty();
    assertThat(turns).containsExactly("first", "second");

    mailbox.post(() -> clock.advance(5_000));
    assertThat(loop.poll(Duration.ZERO).due()).containsExactly(task);
    assertThat(thread.turn(task)).as("The long turn has made a commit overdue").isTrue();
    assertThat(commit(Map.of())).containsOnlyKeys(input);
  }

  @Test
  void theRecordsOfOtherNodesGoToTheHostBeforeAnotherPoll() {
    TopicPartition other = new TopicPartition("other", 0);
    consumer.assign(List.of(input, other));
    consumer.updateBeginningOffsets(Map.of(other, 0L));
    consumer.seek(other, 0);
    thread.turn(poll());
    commit(Map.of());
    task.task().context().mailbox().post(() -> {});
    thread.turn(poll());

    task.task().context().mailbox().post(() -> {});
    consumer.addRecord(new ConsumerRecord<>(other.topic(), 0, 0, null, null));
    PollLoop.Result polled = new PollLoop(fetcher).poll(Duration.ZERO);

    assertThat(polled.fetched().records(other)).hasSize(1);
    assertThat(polled.due()).containsExactly(task);
  }

  @Test
  void aDrainReachesATaskOnlyAtTheStartOfATurn() {
    instance.drain();
    assertThat(task.task().context().isDraining()).isFalse();

    thread.turn(poll());

    assertThat(task.task().context().isDraining()).isTrue();
  }

  @Test
  void commitsTheTasksOwnOffsetsAndThoseOfOtherNodes() {
    TopicPartition other = new TopicPartition("other", 0);
    thread.turn(poll());

    assertThat(commit(Map.of(input, new OffsetAndMetadata(99), other, new OffsetAndMetadata(3))))
        .isEqualTo(Map.of(input, UnreadOffset.at(7), other, new OffsetAndMetadata(3)));
    assertThat(sent).extracting(ProducerRecord::topic).contains("app-start-changelog");
  }

  @Test
  @SuppressWarnings("removal") // An agent that was built for older clients calls it.
  void recordsThatComeWithoutTheirNextOffsetsGoOnAfterTheLast() {
    ConsumerRecord<byte[], byte[]> record = new ConsumerRecord<>(input.topic(), 0, 8, null, null);

    assertThat(InputFetcher.nextOffsets(new ConsumerRecords<>(Map.of(input, List.of(record)))))
        .isEqualTo(Map.of(input, new OffsetAndMetadata(9)));
  }

  @Test
  void nothingIsSentBeforeTheBundleEnds() {
    thread.turn(poll());
    assertThat(sent).isEmpty();

    commit(Map.of());
    assertThat(sent).isNotEmpty();
  }

  @Test
  void theThreadCommitsWithoutATaskWhoseTurnLastsAndLaterWithIt() {
    taskThread.holdNextWork();
    assertThat(thread.turn(poll())).isTrue();
    assertThat(commit(Map.of())).isEmpty();
    assertThat(poll()).isNull();
    assertThat(consumer.paused()).containsExactly(input);
    assertThat(sent).isEmpty();

    taskThread.finish();
    assertThat(thread.turn(poll())).as("Its bundle is committed at once").isTrue();
    assertThat(commit(Map.of())).containsOnlyKeys(input);
    assertThat(sent).isNotEmpty();
  }

  @Test
  void aBundleWhoseEndLastsIsSentOnceWithALaterCommit() {
    thread.turn(poll());
    taskThread.holdNextWork();
    assertThat(commit(Map.of())).isEmpty();
    assertThat(sent).isEmpty();

    taskThread.finish();
    thread.turn(poll());
    taskThread.holdNextWork();
    assertThat(commit(Map.of())).as("The bundle does not end again").containsOnlyKeys(input);
  }

  @Test
  void aTaskThatIsClosedUnderItsCallSendsNothingAndFailsNothing() {
    taskThread.holdNextWork();
    thread.turn(poll());
    commit(Map.of());
    thread.close(task);

    taskThread.finish();
    assertThat(poll()).isNull();
    assertThat(sent).isEmpty();
    assertThat(instance.failure()).isEmpty();
  }

  @Test
  void aTaskWhoseRecordsWereAbortedIsOfferedATurnThatGivesItUp() {
    thread.turn(poll());
    thread.transaction().begun();
    thread.transaction().aborted();

    assertThatThrownBy(() -> thread.turn(poll())).isInstanceOf(TasksLostException.class);
  }
}
