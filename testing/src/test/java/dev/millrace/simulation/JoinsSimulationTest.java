package dev.millrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceRunner;
import dev.millrace.internal.kafka.KafkaBindings;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.joins.AllJoins;
import dev.millrace.joins.Event;
import dev.millrace.joins.Table;
import dev.millrace.simulation.host.CommittedState;
import dev.millrace.simulation.host.Environment;
import dev.millrace.simulation.host.FaultSchedule;
import dev.millrace.simulation.host.Job;
import dev.millrace.simulation.host.Simulation;
import dev.millrace.simulation.host.ThreadProducer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.LongStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.joda.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The joins in the simulation. {@code -Dseed=N} runs one seed in place of the first 20. */
class JoinsSimulationTest {
  private static final String SERVERS = "unused.invalid:9092";
  private static final long START_MILLIS = 1_700_000_000_000L;
  private static final Duration DELAY = Duration.millis(Event.DISORDER);
  private static final java.time.Duration PATIENCE = java.time.Duration.ofSeconds(120);

  /** The table has two copies: one that changes as the streams run, and one that is there first. */
  private static final Map<String, Integer> TOPICS =
      Map.of("left", 2, "right", 1, "table", 2, "loaded", 3);

  private static final Job JOB = job();

  @Test
  void everyJoinIsExactThroughFaults() {
    Long only = Long.getLong("seed");
    (only == null ? LongStream.range(0, 20) : LongStream.of(only)).parallel().forEach(this::run);
  }

  @Tag("long")
  @Test
  void everyJoinIsExactForTwoThousandSeeds() {
    LongStream.range(0, 2_000).parallel().forEach(this::run);
  }

  private static Job job() {
    MillraceOptions options = PipelineOptionsFactory.as(MillraceOptions.class);
    options.setRunner(MillraceRunner.class);
    Pipeline pipeline = Pipeline.create(options);
    PCollection<KV<String, String>> left = stream(pipeline, "left");
    ShopPipeline.write(AllJoins.ofStreams(left, stream(pipeline, "right")));
    ShopPipeline.write(AllJoins.ofTable("latest", left, table(pipeline, "loaded")));
    ShopPipeline.write(
        AllJoins.ofTable("asOf", left, table(pipeline, "table").asOfEventTime(AllJoins.HISTORY)));
    Plan plan = Plan.of(pipeline, KafkaBindings.offline(pipeline, options));
    Layout layout = new Layout("joins", new UUID(0, 0), 2, TOPICS);
    return new Job(plan, layout, options, List.of(ShopPipeline.OUTPUT));
  }

  private static PCollection<KV<String, String>> stream(Pipeline pipeline, String topic) {
    return pipeline.apply(
        topic, AllJoins.read(SERVERS, topic).withCreateTime(DELAY).withoutMetadata());
  }

  private static Table<String, String> table(Pipeline pipeline, String topic) {
    return pipeline.apply(topic, Table.read(AllJoins.read(SERVERS, topic)));
  }

  private void run(long seed) {
    Environment environment = new Environment(seed, START_MILLIS);
    FaultSchedule faults = new FaultSchedule(environment, 12, environment.oneOf(20, 60, 200));
    Simulation simulation = new Simulation(JOB, environment, faults, ThreadProducer::new);
    List<Event> events = Event.random(environment.random(), 200, START_MILLIS);
    events.stream()
        .filter(event -> event.topic().equals("table"))
        .forEach(event -> simulation.kafka().append(record("loaded", event)));
    long now = START_MILLIS;
    for (Event event : events) {
      now = Math.max(now, event.time());
      simulation.appendAt(now, record(event.topic(), event));
    }
    List<String> expected = new ArrayList<>(AllJoins.expectedOfStreams(events));
    expected.addAll(AllJoins.expectedOfTable("latest", events, false));
    expected.addAll(AllJoins.expectedOfTable("asOf", events, true));

    CommittedState committed = simulation.committed();
    long over = now + 1000;
    assertThat(simulation.runUntil(() -> committed.hasReached(over), PATIENCE))
        .as("Seed %d passes every window", seed)
        .isTrue();
    faults.stop();
    int rows = 4 * rowCount(events);
    simulation.runUntil(
        () -> simulation.isIdle() && committed.rowsOfWindows().size() == rows, PATIENCE);
    assertThat(committed.fallenWatermarks()).as("Seed %d", seed).isEmpty();
    List<String> unexpected = new ArrayList<>(simulation.output(ShopPipeline.OUTPUT));
    List<String> missing = expected.stream().filter(line -> !unexpected.remove(line)).toList();
    assertThat(List.of(missing, unexpected))
        .as("What is missing from the output of seed %d, and what is too much", seed)
        .allMatch(List::isEmpty);
    assertThat(committed.rowsOfWindows())
        .as("Seed %d keeps only the rows of its four table joins", seed)
        .hasSize(rows);
  }

  private static int rowCount(List<Event> events) {
    Map<String, Optional<String>> rows = new HashMap<>();
    events.stream()
        .filter(event -> event.topic().equals("table") && event.key() != null)
        .forEach(event -> rows.put(event.key(), Optional.ofNullable(event.value())));
    return (int) rows.values().stream().filter(Optional::isPresent).count();
  }

  private static ProducerRecord<byte[], byte[]> record(String topic, Event event) {
    StringSerializer text = new StringSerializer();
    return new ProducerRecord<>(
        topic,
        Math.floorMod(Objects.hashCode(event.key()), TOPICS.get(topic)),
        event.time(),
        text.serialize(topic, event.key()),
        text.serialize(topic, event.value()));
  }
}
