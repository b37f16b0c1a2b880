package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.MillraceResult;
import dev.millrace.internal.cluster.Cluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StaticMembershipTest {
  /** There are so many that each keyed task has a database. A shorter changelog is read again. */
  private static final List<String> KEYS =
      IntStream.range(0, 8_000).mapToObj(i -> "k" + i).toList();

  private final App app = App.create(2);
  private final List<MillraceResult> started = new ArrayList<>();
  @TempDir Path disks;

  @AfterEach
  void stop() {
    started.forEach(MillraceResult::cancel);
  }

  @Test
  void aRollingRestartMovesNoTask() throws IOException {
    MillraceResult first = start("pod-0", "a");
    MillraceResult second = start("pod-1", "b");
    App.await(
        "both to have tasks",
        () ->
            app.busyMembers() == 2
                && assignments().values().stream().mapToInt(Set::size).sum() == allPartitions());
    app.sendOnes(KEYS, 0, 1);
    app.awaitOutput(2 * KEYS.size());
    App.await("both to be ready", () -> started.stream().allMatch(MillraceResult::isReady));
    Map<String, Set<TopicPartition>> before = assignments();

    MillraceResult firstAgain = restart(first, "pod-0", "a", second, before);
    MillraceResult secondAgain = restart(second, "pod-1", "b", firstAgain, before);

    awaitTotals(6);
    firstAgain.drain();
    assertThat(List.of(App.finish(firstAgain), App.finish(secondAgain)))
        .containsOnly(State.DRAINED);
    assertThat(app.members()).as("members after the end").isZero();
  }

  private MillraceResult restart(
      MillraceResult old,
      String id,
      String disk,
      MillraceResult other,
      Map<String, Set<TopicPartition>> before) {
    double rebalances = metric(other, "-consumer", "rebalance-total");
    assertThat(rebalances).isPositive();
    assertThat(old.cancel()).isEqualTo(State.CANCELLED);
    assertThat(assignments()).as("while %s is away", id).isEqualTo(before);
    app.sendOnes(KEYS, 0, 1);

    MillraceResult again = start(id, disk);
    App.await(id + " to be ready", again::isReady);

    assertThat(assignments()).isEqualTo(before);
    assertThat(metric(other, "-consumer", "rebalance-total"))
        .as("the other's rebalances")
        .isEqualTo(rebalances);
    assertThat(metric(again, "restore-consumer", "records-consumed-total"))
        .as("rows restored, against one task's")
        .isLessThan(KEYS.size() / 5);
    return again;
  }

  @Test
  @Tag("long")
  void partitionsThatWereAddedAreAssignedAlthoughAReturnStartsNoRebalance() {
    MillraceResult first = start("pod-0", "a");
    app.sendOnes(KEYS, 0);
    app.awaitOutput(KEYS.size());
    first.cancel();

    grow(3);
    app.sendOnes(KEYS, 2);
    start("pod-0", "a");
    app.awaitOutput(2 * KEYS.size());
    grow(4);
    app.sendOnes(KEYS, 3);

    awaitTotals(3);
  }

  @Test
  @Tag("long")
  void theEarlierOfTwoInstancesWithOneIdFails() {
    MillraceResult first = start("pod-0", "a");
    App.await("the first to be ready", first::isReady);

    start("pod-0", "b");

    assertThatThrownBy(() -> App.finish(first)).hasMessageContaining("the same --instanceId");
    app.sendOnes(KEYS, 0);
    awaitTotals(1);
  }

  @Test
  @Tag("long")
  void aStartEndsTheTransactionThatItsOwnCrashHasLeftOpen() throws Exception {
    MillraceResult first = start("pod-0", "a");
    App.await("the first to be ready", first::isReady);
    first.cancel();
    String client;
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      client = cluster.members(app.id()).iterator().next().clientId();
    }
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            app.servers(),
            "transactional.id",
            client.replace("-StreamThread", "").replace("-consumer", ""),
            "transaction.timeout.ms",
            900_000);
    try (KafkaProducer<String, String> crashed =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      crashed.initTransactions();
      crashed.beginTransaction();
      crashed.send(new ProducerRecord<>(app.id() + "-millrace-control", "unfinished", "")).get();

      start("pod-0", "another disk");

      app.sendOnes(KEYS, 0);
      awaitTotals(1);
    }
  }

  private MillraceResult start(String id, String disk) {
    MillraceResult result =
        App.run(app.runningSum(app.options(disks.resolve(disk), "--instanceId=" + id)));
    started.add(result);
    return result;
  }

  private void awaitTotals(int count) {
    assertThat(app.awaitOutput(count * KEYS.size()).stream().sorted().toList())
        .isEqualTo(App.totals(KEYS, count).stream().sorted().toList());
  }

  private void grow(int partitions) {
    try (Admin admin = app.topics().admin()) {
      Cluster.await(
          admin.createPartitions(Map.of(app.input(), NewPartitions.increaseTo(partitions))).all());
    }
  }

  /** Returns how many partitions the topics have of which some member has a partition. */
  private int allPartitions() {
    Set<String> topics =
        assignments().values().stream()
            .flatMap(Set::stream)
            .map(TopicPartition::topic)
            .collect(Collectors.toSet());
    try (Admin admin = app.topics().admin()) {
      return Cluster.await(admin.describeTopics(topics).allTopicNames()).values().stream()
          .mapToInt(topic -> topic.partitions().size())
          .sum();
    }
  }

  private Map<String, Set<TopicPartition>> assignments() {
    try (Cluster cluster = new Cluster(Map.of("bootstrap.servers", app.servers()))) {
      return cluster.members(app.id()).stream()
          .collect(
              Collectors.toMap(
                  member -> member.groupInstanceId().orElseThrow(),
                  member -> member.assignment().topicPartitions()));
    }
  }

  private static double metric(MillraceResult instance, String client, String name) {
    List<Double> values =
        instance.kafkaMetrics().values().stream()
            .filter(metric -> metric.metricName().name().equals(name))
            .filter(
                metric -> metric.metricName().tags().getOrDefault("client-id", "").contains(client))
            .map(metric -> ((Number) metric.metricValue()).doubleValue())
            .toList();
    assertThat(values).as(name).isNotEmpty();
    return values.stream().mapToDouble(Double::doubleValue).sum();
  }
}
