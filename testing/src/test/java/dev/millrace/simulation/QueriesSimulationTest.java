package dev.millrace.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceRunner;
import dev.millrace.internal.inspect.KeyedStep;
import dev.millrace.internal.kafka.KafkaBindings;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.runtime.InstanceContext;
import dev.millrace.internal.runtime.LocalQueries;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.query.KeyState;
import dev.millrace.simulation.host.Environment;
import dev.millrace.simulation.host.FaultSchedule;
import dev.millrace.simulation.host.Job;
import dev.millrace.simulation.host.Simulation;
import dev.millrace.simulation.host.ThreadProducer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Queries both instances, zombies too, while faults happen. Each write of the state is unique and
 * is also put out, so the committed output tells which writes have counted.
 */
class QueriesSimulationTest {
  private static final String SERVERS = "unused.invalid:9092";
  private static final int KEYS = 3;
  private static final int RECORDS = 60;
  private static final AtomicLong WRITES = new AtomicLong();
  private static final Job JOB = job();
  private static final KeyedStep STEP =
      new KeyedStep(KeyedStep.find(JOB.plan(), "Tally"), ValueCoders.UNCHANGED);

  /** An answer, and how many of its key's records had been committed when it was asked for. */
  private record Answer(long committedBefore, KeyState state) {}

  @Test
  void anAnswerIsNeverUndoneAndNeverOlderThanItsQuestion() {
    LongStream.range(0, 25).forEach(QueriesSimulationTest::check);
  }

  @Test
  @Tag("long")
  void theSameHoldsForAThousandSeeds() {
    LongStream.range(0, 1000).forEach(QueriesSimulationTest::check);
  }

  private static void check(long seed) {
    Environment environment = new Environment(seed, 1_700_000_000_000L);
    Simulation simulation =
        new Simulation(
            JOB, environment, new FaultSchedule(environment, 10, 60), ThreadProducer::new);
    for (int i = 0; i < RECORDS; i++) {
      byte[] key = String.valueOf(i % KEYS).getBytes(UTF_8);
      simulation.appendAt(
          environment.now() + 150L * i, new ProducerRecord<>("in", 0, 1L, key, key));
    }
    List<InstanceContext> instances = new ArrayList<>();
    simulation.tellEveryInstance(instances::add);
    List<Answer> answers = new ArrayList<>();
    BooleanSupplier askUntilAllIsOut =
        () -> {
          if (environment.oneIn(10)) {
            String key = String.valueOf(environment.random().nextInt(KEYS));
            instances.forEach(instance -> ask(simulation, instance, key, answers));
          }
          return answers.size() > KEYS && simulation.output("out").size() >= RECORDS;
        };
    assertThat(simulation.runUntil(askUntilAllIsOut, Duration.ofMinutes(3)))
        .as("seed %d", seed)
        .isTrue();

    List<String> output = simulation.output("out");
    for (Answer answer : answers) {
      String write = answer.state().<String>cell("last").get(GlobalWindow.INSTANCE);
      assertThat(count(write)).as("seed %d", seed).isGreaterThanOrEqualTo(answer.committedBefore());
      if (write != null) {
        assertThat(output).as("seed %d", seed).contains(write);
      }
    }
    simulation.close();
  }

  private static void ask(
      Simulation simulation, InstanceContext instance, String key, List<Answer> answers) {
    new LocalQueries(instance)
        .ask(STEP, STEP.encodeKey(key))
        .ifPresent(
            coming -> {
              long before =
                  simulation.output("out").stream()
                      .filter(line -> line.startsWith(key + " "))
                      .count();
              coming.thenAccept(
                  answer ->
                      answer.ifPresent(
                          state -> answers.add(new Answer(before, STEP.decode(state)))));
            });
  }

  private static long count(String write) {
    return write == null ? 0 : Long.parseLong(write.split(" ")[1]);
  }

  private static Job job() {
    MillraceOptions options = PipelineOptionsFactory.as(MillraceOptions.class);
    options.setRunner(MillraceRunner.class);
    Pipeline pipeline = Pipeline.create(options);
    pipeline
        .apply(
            KafkaIO.<String, String>read()
                .withBootstrapServers(SERVERS)
                .withTopic("in")
                .withKeyDeserializer(StringDeserializer.class)
                .withValueDeserializer(StringDeserializer.class)
                .withoutMetadata())
        .apply("Tally", ParDo.of(new Tally()))
        .apply(
            KafkaIO.<Void, String>write()
                .withBootstrapServers(SERVERS)
                .withTopic("out")
                .withValueSerializer(StringSerializer.class)
                .values());
    Plan plan = Plan.of(pipeline, KafkaBindings.offline(pipeline, options));
    return new Job(
        plan, new Layout("queries", new UUID(0, 0), 2, Map.of("in", 1)), options, List.of("out"));
  }

  private static final class Tally extends DoFn<KV<String, String>, String> {
    @StateId("last")
    private final StateSpec<ValueState<String>> spec = StateSpecs.value();

    @ProcessElement
    public void add(
        @Element KV<String, String> record,
        @StateId("last") ValueState<String> last,
        OutputReceiver<String> out) {
      // The width is fixed, so that a seed replays with records of the same size.
      last.write(
          "%s %d %012d"
              .formatted(record.getKey(), count(last.read()) + 1, WRITES.incrementAndGet()));
      out.output(last.read());
    }
  }
}
