package dev.millrace.internal.stage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.binding.TopicBindings;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.runtime.Instances;
import dev.millrace.internal.shuffle.Tasks;
import dev.millrace.internal.task.ManualTaskClock;
import dev.millrace.internal.task.TaskContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.TimestampedValue;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class ReopenedSenderTest {
  private final ManualTaskClock clock = new ManualTaskClock(0);
  private final List<ProducerRecord<byte[], byte[]>> sent = new ArrayList<>();

  @Test
  void theLateElementsOfItsFirstBundleAreNotAddedUp() {
    Pipeline pipeline = Pipeline.create();
    pipeline
        .apply("In", TestStream.create(StringUtf8Coder.of()).advanceWatermarkToInfinity())
        .apply(Window.into(FixedWindows.of(Duration.millis(10))))
        .apply(Count.perElement());
    try (InstanceContext instance =
        Instances.of(
            Plan.of(pipeline, TopicBindings.NONE),
            pipeline.getOptions(),
            new InstanceContext.Resources(clock, null, null, 8 << 20))) {
      Tasks.HeapRows rows = new Tasks.HeapRows();
      TimestampedValue<String> late = TimestampedValue.of("a", Instant.EPOCH);

      instance.script("In").add(TestStream.WatermarkEvent.advanceTo(new Instant(100)));
      runOneBundle(open(instance, 0, rows));
      instance.script("In").add(TestStream.ElementEvent.add(Collections.nCopies(3, late)));
      runOneBundle(open(instance, 0, rows));

      StageTask receiver = open(instance, 1, new Tasks.HeapRows());
      deliverTo(receiver);
      runOneBundle(receiver);
      assertThat(receiver.context().dropped()).isEqualTo(3);
    }
  }

  private StageTask open(InstanceContext instance, int stage, Tasks.HeapRows rows) {
    return new StageTask(
        new TaskContext(instance, instance.plan().stages().get(stage), 0, rows, sent::add),
        instance.metrics());
  }

  private void runOneBundle(StageTask task) {
    clock.advance(60_000);
    task.turn(1);
    task.endBundle();
    task.close();
  }

  private void deliverTo(StageTask receiver) {
    TopicPartition shuffle = receiver.inbox().partitions().iterator().next();
    List<ConsumerRecord<byte[], byte[]>> frames = new ArrayList<>();
    for (ProducerRecord<byte[], byte[]> record : sent) {
      if (record.topic().equals(shuffle.topic())) {
        frames.add(new ConsumerRecord<>(record.topic(), 0, frames.size(), null, record.value()));
      }
    }
    receiver.inbox().add(shuffle, frames, new OffsetAndMetadata(frames.size()));
  }
}
