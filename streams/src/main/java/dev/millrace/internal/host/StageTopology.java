package dev.millrace.internal.host;

import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.runtime.InstanceContext;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.internals.InternalTopicProperties;

/** A plan as a topology: for each stage a source, one processor with its store, and sinks. */
final class StageTopology extends Topology {
  private final InstanceContext instance;
  private final String prefix;

  StageTopology(
      InstanceContext instance,
      Supplier<TaskDriver> drivers,
      Consumer<Map<String, Object>> settingsCheck) {
    this.instance = instance;
    Layout layout = instance.layout();
    prefix = layout.applicationId() + "-";
    for (Stage stage : instance.plan().stages()) {
      List<String> topics = stage.topics();
      if (topics.isEmpty()) {
        // As an internal topic it is purged once consumed. Kafka Streams puts the prefix back.
        topics = List.of(unprefixed(layout.inputs(stage).get(0)));
        internalTopologyBuilder.addInternalTopic(
            topics.get(0), new InternalTopicProperties(layout.tasks(stage)));
      }
      addBytesSource(stage.id() + "-in", topics);
      addProcessor(
          stage.id(),
          () -> new StageProcessor(instance, stage, drivers, settingsCheck),
          stage.id() + "-in");
      String store = layout.store(stage.id());
      addStateStore(
          new PlainStoreBuilder<>(store, true, () -> new StageStore(store, instance)), stage.id());
      addSinks(stage);
    }
    if (!instance.plan().views().isEmpty()) {
      addGlobalStore(
          new PlainStoreBuilder<>(GlobalViews.NAME, false, () -> new GlobalViews(instance)),
          GlobalViews.NAME + "-in",
          new ByteArrayDeserializer(),
          new ByteArrayDeserializer(),
          layout.viewTopic(),
          GlobalViews.NAME + "-update",
          () -> new GlobalViews.Updater(instance));
    }
  }

  private String unprefixed(String topic) {
    return topic.substring(prefix.length());
  }

  /** With a reset policy on a source, the consumer itself has none, and reports a lost offset. */
  private void addBytesSource(String name, List<String> topics) {
    addSource(
        org.apache.kafka.streams.AutoOffsetReset.earliest(),
        name,
        (record, partitionTime) -> Math.max(0, record.timestamp()),
        new ByteArrayDeserializer(),
        new ByteArrayDeserializer(),
        topics.toArray(String[]::new));
  }

  /** Records bypass these, but they tell Kafka Streams and {@link #describe} where they go. */
  private void addSinks(Stage stage) {
    Set<String> topics = new LinkedHashSet<>();
    stage.targets().forEach(shuffle -> topics.add(unprefixed(instance.layout().topic(shuffle))));
    stage.steps().forEach(step -> step.outputTopic().ifPresent(topics::add));
    if (stage.steps().get(0) instanceof Step.Publish) {
      topics.add(instance.layout().viewTopic());
    }
    for (String topic : topics) {
      String name = stage.id() + "-to-" + topic;
      addSink(name, topic, new ByteArraySerializer(), new ByteArraySerializer(), stage.id());
    }
  }

  void addTurnSource(TestDriverScheduler scheduler) {
    addBytesSource("millrace-pump-in", List.of(scheduler.topic()));
    ProcessorSupplier<byte[], byte[], Void, Void> processors =
        () ->
            new Processor<>() {
              @Override
              public void process(org.apache.kafka.streams.processor.api.Record<byte[], byte[]> r) {
                scheduler.giveTurns();
              }
            };
    addProcessor("millrace-pump", processors, "millrace-pump-in");
  }
}
