package dev.millrace.benchmarks.streams;

import static java.util.Objects.requireNonNull;

import dev.millrace.benchmarks.jobs.Event;
import dev.millrace.benchmarks.jobs.EventDeserializer;
import dev.millrace.benchmarks.jobs.EventSerializer;
import dev.millrace.benchmarks.jobs.Events;
import dev.millrace.benchmarks.jobs.Job;
import dev.millrace.benchmarks.jobs.Workload;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.GlobalKTable;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.kstream.StreamJoined;
import org.apache.kafka.streams.kstream.Suppressed;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyProcessorContext;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;
import org.jspecify.annotations.Nullable;

/** The workloads in the Kafka Streams DSL. */
final class DslJobs {
  private static final String TOTALS = "totals";

  private DslJobs() {}

  static Topology topology(Job job) {
    StreamsBuilder builder = new StreamsBuilder();
    List<String> topics = job.inputTopics();
    Consumed<Long, Event> byId = Consumed.with(Serdes.Long(), events());
    Consumed<String, String> rows = Consumed.with(Serdes.String(), Serdes.String());
    Duration grace = Duration.ofMillis(job.disorderMillis());
    KStream<Long, Event> input =
        builder.stream(job.workload() == Workload.MERGE ? topics : topics.subList(0, 1), byId);
    KStream<String, Event> output =
        switch (job.workload()) {
          case MERGE -> merge(input);
          case ENRICH -> enrich(input, builder.globalTable(job.tableTopic(), rows));
          case WINDOW -> window(input, grace);
          case STATE -> state(input, builder);
          case TABLE_JOIN ->
              byKey(input).join(builder.table(job.tableTopic(), rows), Events::withLabel);
          case STREAM_JOIN -> streamJoin(input, builder.stream(topics.get(1), byId), grace);
        };
    output.to(job.outputTopic(), Produced.with(Serdes.String(), events()));
    return builder.build();
  }

  private static KStream<String, Event> merge(KStream<Long, Event> input) {
    return input
        .filter((id, event) -> event.getId() % Workload.MERGE_KEEPS_ONE_IN == 0)
        .selectKey((id, event) -> null);
  }

  private static KStream<String, Event> enrich(
      KStream<Long, Event> input, GlobalKTable<String, String> table) {
    return input
        .join(table, (id, event) -> event.getKey(), Events::withLabel)
        .selectKey((id, event) -> event.getKey());
  }

  private static KStream<String, Event> window(KStream<Long, Event> input, Duration grace) {
    return input
        .map((id, event) -> KeyValue.pair(event.getKey(), event.getAmount()))
        .repartition(Repartitioned.with(Serdes.String(), Serdes.Long()))
        .processValues(AwaitSlowestPartition::new)
        .groupByKey(Grouped.with(Serdes.String(), Serdes.Long()))
        .windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofMillis(Workload.WINDOW_MILLIS), grace))
        .reduce(Long::sum, Materialized.with(Serdes.String(), Serdes.Long()))
        .suppress(Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded()))
        .toStream()
        .filterNot((window, sum) -> Events.isClosing(sum))
        .map(
            (window, sum) ->
                KeyValue.pair(
                    window.key(), Events.sum(window.window().start(), window.key(), sum)));
  }

  /** A cached table would swallow updates, so the total is kept in a cached store instead. */
  private static KStream<String, Event> state(KStream<Long, Event> input, StreamsBuilder builder) {
    builder.addStateStore(
        Stores.keyValueStoreBuilder(
                Stores.persistentKeyValueStore(TOTALS), Serdes.String(), Serdes.Long())
            .withCachingEnabled());
    return byKey(input).processValues(RunningTotal::new, TOTALS);
  }

  private static KStream<String, Event> streamJoin(
      KStream<Long, Event> left, KStream<Long, Event> right, Duration grace) {
    return byKey(left)
        .join(
            byKey(right),
            Events::paired,
            JoinWindows.ofTimeDifferenceAndGrace(Duration.ofMillis(Workload.WINDOW_MILLIS), grace),
            StreamJoined.with(Serdes.String(), events(), events()));
  }

  private static KStream<String, Event> byKey(KStream<Long, Event> input) {
    return input
        .selectKey((id, event) -> event.getKey())
        .repartition(Repartitioned.with(Serdes.String(), events()));
  }

  private static Serde<Event> events() {
    return Serdes.serdeFrom(new EventSerializer(), new EventDeserializer());
  }

  /**
   * Passes a closing event once every input partition has sent it. Stream time is a maximum, so the
   * fastest partition's would close the windows on the records of the others.
   */
  private static final class AwaitSlowestPartition
      extends ContextualFixedKeyProcessor<String, Long, Long> {
    private final Map<String, Integer> seen = new HashMap<>();

    @Override
    public void process(FixedKeyRecord<String, Long> record) {
      if (!Events.isClosing(record.value())
          || seen.merge(record.key(), 1, Integer::sum) % Job.PARTITIONS == 0) {
        context().forward(record);
      }
    }
  }

  private static final class RunningTotal
      extends ContextualFixedKeyProcessor<String, Event, Event> {
    private @Nullable KeyValueStore<String, Long> totals;

    @Override
    public void init(FixedKeyProcessorContext<String, Event> context) {
      super.init(context);
      totals = context.getStateStore(TOTALS);
    }

    @Override
    public void process(FixedKeyRecord<String, Event> record) {
      KeyValueStore<String, Long> store = requireNonNull(totals);
      long total =
          Objects.requireNonNullElse(store.get(record.key()), 0L) + record.value().getAmount();
      store.put(record.key(), total);
      context().forward(record.withValue(Events.withAmount(record.value(), total)));
    }
  }
}
