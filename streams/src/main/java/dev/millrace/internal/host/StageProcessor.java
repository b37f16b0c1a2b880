package dev.millrace.internal.host;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.runtime.InstanceContext;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.RecordCollector;
import org.jspecify.annotations.Nullable;

/** The one processor of a stage's sub-topology. */
final class StageProcessor implements Processor<byte[], byte[], byte[], byte[]> {
  private final InstanceContext instance;
  private final Stage stage;
  private final Supplier<TaskDriver> drivers;
  private final Consumer<Map<String, Object>> settingsCheck;
  private @Nullable Bound bound;

  private record Bound(StageStore store, StreamsTask task) {}

  StageProcessor(
      InstanceContext instance,
      Stage stage,
      Supplier<TaskDriver> drivers,
      Consumer<Map<String, Object>> settingsCheck) {
    this.settingsCheck = settingsCheck;
    this.instance = instance;
    this.stage = stage;
    this.drivers = drivers;
  }

  @Override
  public void init(ProcessorContext<byte[], byte[]> context) {
    if (!(context instanceof InternalProcessorContext<?, ?> internal
        && context instanceof RecordCollector.Supplier
        && context.getStateStore(instance.layout().store(stage.id()))
            instanceof StageStore store)) {
      throw new IllegalStateException(
          "Millrace cannot hook into the commits of this version of Kafka Streams. Use the version"
              + " that millrace-connector depends on.");
    }
    settingsCheck.accept(context.appConfigs());
    store.requireWhole();
    TaskDriver driver = drivers.get();
    StreamsTask task = new StreamsTask(instance, stage, internal, store.rows(), driver);
    bound = new Bound(store, task);
    store.bind(task);
    driver.add(task);
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    Bound active = requireNonNull(bound);
    active.task.driver().process(active.task, record);
  }

  @Override
  public void close() {
    Bound active = bound;
    bound = null;
    if (active != null) {
      try {
        active.task.driver().close(active.task);
      } finally {
        active.store.bind(null);
      }
    }
  }
}
