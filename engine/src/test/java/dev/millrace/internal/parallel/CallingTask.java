package dev.millrace.internal.parallel;

import dev.millrace.internal.binding.CallOptions;
import dev.millrace.internal.binding.TopicBindings;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.runtime.Instances;
import dev.millrace.internal.shuffle.Tasks;
import dev.millrace.internal.stage.StageTask;
import dev.millrace.internal.task.ManualTaskClock;
import dev.millrace.internal.task.TaskContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.testing.TestStream;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.TimestampedValue;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Instant;

/** One task that sends a script through the step "Call", with rows on the heap and no Kafka. */
final class CallingTask implements AutoCloseable {
  /** A DoFn is copied by serializing it, so it can reach the test only through a constant. */
  private static final Map<UUID, List<String>> OUTPUTS = new ConcurrentHashMap<>();

  final Tasks.HeapRows rows = new Tasks.HeapRows();
  final List<ProducerRecord<byte[], byte[]>> sent = new ArrayList<>();
  final List<String> outputs = new ArrayList<>();
  final ManualTaskClock clock = new ManualTaskClock(0);
  ManualWorkers workers;
  StageTask task;

  private final UUID id = UUID.randomUUID();
  private final List<TestStream.Event<?>> events = new ArrayList<>();
  private final DoFn<String, String> fn;
  private InstanceContext instance;

  CallingTask(DoFn<String, String> fn, CallOptions options) {
    this.fn = fn;
    OUTPUTS.put(id, outputs);
    open(options);
  }

  static CallOptions parallel(int calls) {
    return new CallOptions(Map.of("Call", calls), Map.of(), Map.of());
  }

  private void open(CallOptions options) {
    Pipeline pipeline = Pipeline.create();
    pipeline
        .apply("In", TestStream.create(StringUtf8Coder.of()).advanceWatermarkToInfinity())
        .apply("Call", ParDo.of(fn))
        .apply("Note", ParDo.of(new Note(id)));
    Plan plan =
        Plan.of(
            pipeline,
            new TopicBindings() {
              @Override
              public CallOptions callOptions() {
                return options;
              }
            });
    workers = new ManualWorkers();
    instance =
        Instances.of(
            plan,
            pipeline.getOptions(),
            new InstanceContext.Resources(clock, null, workers, 8 << 20));
    instance.script("In").addAll(events);
    TaskContext context = new TaskContext(instance, plan.stages().get(0), 0, rows, sent::add);
    task = new StageTask(context, instance.metrics());
  }

  /** Commits, closes the task with its calls running, and opens it again on the same rows. */
  void reopen(CallOptions options) {
    task.endBundle();
    task.close();
    instance.close();
    open(options);
  }

  void add(String value, long millis) {
    add(TestStream.ElementEvent.add(List.of(TimestampedValue.of(value, new Instant(millis)))));
  }

  void watermark(long millis) {
    add(TestStream.WatermarkEvent.advanceTo(new Instant(millis)));
  }

  private void add(TestStream.Event<?> event) {
    events.add(event);
    instance.script("In").add(event);
  }

  /** Gives the task turns and bundles for as long as it is due. */
  void settle() {
    while (task.dueIn() <= 0) {
      task.turn(1);
      task.endBundle();
    }
  }

  /** Ends calls, the oldest first, and back-offs, until none is left. */
  void finish() {
    for (settle(); task.operators().get(1).hasWaiting(); settle()) {
      workers.endBackOffs();
      if (!workers.running.isEmpty()) {
        workers.endCall(0);
      }
    }
  }

  long outputWatermark() {
    return task.operators().get(1).outputWatermark();
  }

  long bufferBytes() {
    return instance.bufferBytes();
  }

  @Override
  public void close() {
    task.close();
    instance.close();
    OUTPUTS.remove(id);
  }

  private static final class Note extends DoFn<String, Void> {
    private final UUID id;

    Note(UUID id) {
      this.id = id;
    }

    @ProcessElement
    public void note(@Element String value) {
      OUTPUTS.get(id).add(value);
    }
  }
}
