package dev.millrace.internal.kafka.fallback;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.kafka.records.OffsetReset;
import dev.millrace.internal.kafka.records.PartitionReaders;
import dev.millrace.internal.kafka.steps.KafkaStep;
import dev.millrace.internal.kafka.steps.ReadInputs;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.testing.CrashingRunner;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class ShardReaderTest {
  private static final TopicPartition FIRST = new TopicPartition("in", 0);
  private static final KafkaIO.Read<byte[], byte[]> READ =
      KafkaIO.readBytes()
          .withBootstrapServers("127.0.0.1:1")
          .withTopic("in")
          .withConsumerConfigUpdates(Map.of("auto.offset.reset", "earliest"));

  private int endLookups;

  /** Has one partition with a backlog that never ends, and gives two records at each poll. */
  private final class Backlogged extends MockConsumer<byte[], byte[]> {
    private long next;

    Backlogged() {
      super("none");
    }

    @Override
    public List<PartitionInfo> partitionsFor(String topic, Duration timeout) {
      return List.of(new PartitionInfo(topic, 0, null, null, null));
    }

    @Override
    public Map<TopicPartition, Long> beginningOffsets(
        Collection<TopicPartition> partitions, Duration timeout) {
      return partitions.stream().collect(Collectors.toMap(p -> p, p -> 0L));
    }

    @Override
    public Map<TopicPartition, Long> endOffsets(
        Collection<TopicPartition> partitions, Duration timeout) {
      endLookups++;
      return Map.of(FIRST, Long.MAX_VALUE);
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
      return new ConsumerRecords<>(Map.of(FIRST, List.of(record(), record())), Map.of());
    }

    private ConsumerRecord<byte[], byte[]> record() {
      return new ConsumerRecord<>("in", 0, next++, new byte[0], new byte[0]);
    }
  }

  private ShardReader reader(KafkaIO.Read<byte[], byte[]> read, Shard shard) {
    Pipeline pipeline =
        Pipeline.create(
            PipelineOptionsFactory.fromArgs(
                    "--experiments=beam_fn_api", "--runner=" + CrashingRunner.class.getName())
                .create());
    pipeline.apply(read);
    KafkaIO.Read<byte[], byte[]> mocked = read.withConsumerFactoryFn(config -> new Backlogged());
    return new ShardReader(
        new FallbackSpec(
            new PartitionReaders("In", mocked, false, false, Map.of(), true),
            ReadInputs.of(read, Set.of()),
            OffsetReset.of(KafkaStep.allOf(pipeline).get(0)),
            Map.of(),
            null,
            false,
            false,
            shard.count,
            "app",
            false,
            false),
        shard);
  }

  private boolean endsOnceItsPartitionsAreStopped(KafkaIO.Read<byte[], byte[]> read, Shard shard)
      throws Exception {
    try (ShardReader reader = reader(read.withCheckStopReadingFn(partition -> true), shard)) {
      reader.read((index, value, time) -> {});
      assertThat(shard.open()).isEmpty();
      return reader.isDone();
    }
  }

  @Test
  void onlyTheShardsOfADynamicReadWaitForMorePartitionsOnceAllAreStopped() throws Exception {
    KafkaIO.Read<byte[], byte[]> dynamic = READ.withDynamicRead(org.joda.time.Duration.ZERO);
    for (int index = 0; index < 2; index++) {
      assertThat(endsOnceItsPartitionsAreStopped(READ, new Shard(index, 2, Shard.NONE))).isTrue();
      assertThat(endsOnceItsPartitionsAreStopped(dynamic, new Shard(index, 2, Shard.NONE)))
          .isFalse();
    }
  }

  @Test
  void endsAreLookedUpThoughEverySliceRunsOutInsideABatch() throws Exception {
    List<Object> taken = new ArrayList<>();
    try (ShardReader reader = reader(READ, new Shard(0, 1, Shard.NONE))) {
      while (taken.size() < 20) {
        reader.read(
            (index, value, time) -> {
              taken.add(value);
              Cluster.pause(taken.size() % 2 == 1 ? 110 : 0);
            });
      }
    }

    assertThat(endLookups).isGreaterThan(1);
  }
}
