package dev.millrace.internal.kafka.records;

import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.binding.TopicPattern;
import dev.millrace.internal.io.PartitionReader;
import dev.millrace.internal.io.ReadableTopics;
import dev.millrace.internal.kafka.steps.KafkaStep;
import dev.millrace.internal.kafka.steps.ReadInputs;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.common.TopicPartition;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** Runs a {@code KafkaIO.Read} as a source node of the topology. */
public record NativeRead(
    KafkaStep step,
    ReadInputs inputs,
    List<String> topics,
    PartitionReaders readers,
    InterceptorSettings interceptors)
    implements ReadableTopics {
  /** Returns the name under which the plan and the manifest know the read. */
  public String name() {
    return step.boundName();
  }

  public KafkaIO.Read<?, ?> spec() {
    return step.read();
  }

  @Override
  public List<PCollection<?>> outputs() {
    List<PCollection<?>> outputs = new ArrayList<>(step.bound().getOutputs().values());
    step.badRecords().ifPresent(outputs::add);
    return outputs;
  }

  @Override
  public PartitionReader open(TopicPartition partition, @Nullable Instant watermark) {
    return InterceptedReader.around(readers.open(partition, watermark), interceptors.asMap());
  }

  /**
   * {@inheritDoc} An empty topic is read only while it is the read's last, so that the read keeps a
   * watermark. A test driver has one partition, which stands for whichever the read names.
   */
  @Override
  public boolean takes(String topic, int partition) {
    return EmptyTopic.is(topic)
        ? topics.size() == 1 && partition == 0
        : !readers.live() || inputs.takes(new TopicPartition(topic, partition));
  }

  @Override
  public Optional<TopicPattern> pattern() {
    return Optional.ofNullable(inputs.pattern());
  }

  public NativeRead withTopics(List<String> others) {
    return new NativeRead(step, inputs, others, readers, interceptors);
  }

  @Override
  public @Nullable Instant startTime() {
    return spec().getStartReadTime();
  }

  @Override
  public @Nullable Instant stopTime() {
    return spec().getStopReadTime();
  }

  @Override
  public Optional<String> startingGroup() {
    return Optional.ofNullable(step.config().get("group.id")).map(Object::toString);
  }

  @Override
  public Optional<String> followingGroup() {
    return step.followingGroup();
  }
}
