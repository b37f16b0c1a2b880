package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import java.util.zip.GZIPOutputStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.FileIO;
import org.apache.beam.sdk.io.GenerateSequence;
import org.apache.beam.sdk.io.TextIO;
import org.apache.beam.sdk.schemas.Schema;
import org.apache.beam.sdk.schemas.transforms.Group;
import org.apache.beam.sdk.schemas.transforms.Join;
import org.apache.beam.sdk.schemas.transforms.Select;
import org.apache.beam.sdk.state.StateSpec;
import org.apache.beam.sdk.state.StateSpecs;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.state.ValueState;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Contextful;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.Deduplicate;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.GroupIntoBatches;
import org.apache.beam.sdk.transforms.MapElements;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.PeriodicImpulse;
import org.apache.beam.sdk.transforms.Requirements;
import org.apache.beam.sdk.transforms.Sum;
import org.apache.beam.sdk.transforms.ToString;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.Wait;
import org.apache.beam.sdk.transforms.Watch;
import org.apache.beam.sdk.transforms.windowing.AfterProcessingTime;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.beam.sdk.values.Row;
import org.apache.beam.sdk.values.TypeDescriptors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Beam's library transforms as applications use them, on a broker with three partitions. */
class EverydayPipelinesTest {
  @RegisterExtension final OnBroker broker = new OnBroker();
  @TempDir Path dir;

  @Test
  void filesAreReadJoinedAsRowsWrittenAndThenWaitedFor() throws IOException {
    Schema sale = Schema.builder().addInt64Field("shop").addInt64Field("cents").build();
    Schema shop = Schema.builder().addInt64Field("shop").addStringField("town").build();
    for (int file = 0; file < 4; file++) {
      Files.write(
          dir.resolve("sales-" + file),
          LongStream.range(0, 3_000).mapToObj(n -> n % 6 + "," + n % 3).toList());
    }
    Pipeline pipeline = broker.pipeline();
    PCollection<Row> sales =
        pipeline
            .apply(TextIO.read().from(dir + "/sales-*"))
            .apply(
                MapElements.into(TypeDescriptors.rows())
                    .via(
                        line ->
                            Row.withSchema(sale)
                                .addValue(Long.valueOf(line.substring(0, 1)))
                                .addValue(Long.valueOf(line.substring(2)))
                                .build()))
            .setRowSchema(sale);
    PCollection<Row> shops =
        pipeline.apply(
            Create.of(
                    LongStream.range(0, 6)
                        .mapToObj(n -> Row.withSchema(shop).addValues(n, "town" + n % 3).build())
                        .toList())
                .withRowSchema(shop));
    PCollection<KV<Void, String>> written =
        sales
            .apply(Join.<Row, Row>innerJoin(shops).using("shop"))
            .apply(Select.fieldNames("rhs.town", "lhs.cents"))
            .apply(Group.<Row>byFieldNames("town").aggregateField("cents", Sum.ofLongs(), "sum"))
            .apply(
                MapElements.into(TypeDescriptors.strings())
                    .via(row -> row.getRow(0).getString(0) + " " + row.getRow(1).getInt64(0)))
            .apply(FileIO.<String>write().via(TextIO.sink()).to(dir + "/totals"))
            .getPerDestinationOutputFilenames();
    Seen<String> readBack =
        Seen.of(
            pipeline
                .apply(Create.of(dir + "/totals/output*"))
                .apply(Wait.on(written))
                .apply(FileIO.matchAll())
                .apply(FileIO.readMatches())
                .apply(TextIO.readFiles()));

    broker.runToEnd(pipeline);

    assertThat(readBack.values()).containsExactlyInAnyOrder("town0 0", "town1 4000", "town2 8000");
  }

  @Test
  void aTopicIsDeduplicatedBatchedAndWrittenToAFileForEachWindow() throws IOException {
    String topic = broker.topics().create("events", 3);
    broker
        .topics()
        .produce(
            IntStream.range(0, 1_800)
                .map(n -> n / 2)
                .mapToObj(n -> new ProducerRecord<>(topic, n % 3, (long) n, "k" + n % 2, "" + n))
                .toList());
    Pipeline pipeline = broker.pipeline();
    PCollection<KV<String, String>> unique =
        broker
            .kafka()
            .read(pipeline, "Read", topic)
            .apply(
                Runs.<KV<String, String>>fixed(300)
                    .withAllowedLateness(Duration.ZERO)
                    .discardingFiredPanes())
            .apply(Deduplicate.values());
    Seen<Integer> batches =
        Seen.of(
            unique
                .apply(GroupIntoBatches.ofSize(100))
                .apply(
                    MapElements.into(TypeDescriptors.integers())
                        .via(
                            batch ->
                                (int)
                                    StreamSupport.stream(batch.getValue().spliterator(), false)
                                        .count())));
    PCollection<KV<Void, String>> written =
        unique
            .apply(Values.create())
            .apply(FileIO.<String>write().via(TextIO.sink()).to(dir.toString()).withNumShards(2))
            .getPerDestinationOutputFilenames();
    Seen<KV<String, Long>> afterWriting =
        Seen.of(unique.apply(Count.perKey()).apply(Wait.on(written)));

    broker.start(pipeline);

    Runs.await(
        "every window", () -> afterWriting.values().size() == 6 && batches.values().size() == 12);
    assertThat(afterWriting.values()).map(KV::getValue).containsOnly(150L);
    assertThat(batches.values()).containsOnly(100, 50).filteredOn(size -> size == 50).hasSize(6);
    List<String> lines = new ArrayList<>();
    try (Stream<Path> files = Files.list(dir)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        lines.addAll(Files.readAllLines(file));
      }
    }
    assertThat(lines).hasSize(900).doesNotHaveDuplicates();
  }

  @Test
  void aLateRecordJoinsTwoSessionsAndALoopingTimerFillsTheGaps() {
    String topic = broker.topics().create("clicks", 3);
    long start = Instant.now().minus(Duration.standardHours(1)).getMillis();
    broker
        .topics()
        .produce(
            IntStream.range(0, 6)
                .mapToObj(n -> new ProducerRecord<>(topic, n % 3, start + n / 3 * 150, "ann", "x"))
                .toList());
    Pipeline pipeline = broker.pipeline();
    PCollection<KV<String, String>> clicks = broker.kafka().read(pipeline, "Read", topic);
    Seen<KV<String, Long>> visits =
        Seen.of(
            clicks
                .apply(
                    Window.<KV<String, String>>into(Sessions.withGapDuration(Duration.millis(100)))
                        .withAllowedLateness(Duration.standardDays(1))
                        .accumulatingFiredPanes())
                .apply(Count.perKey()));
    Seen<Long> ticks = Seen.of(clicks.apply(ParDo.of(new Tick(start + 1_000, 2_000))));
    MillraceResult result = broker.start(pipeline);
    Runs.await("both visits", () -> visits.values().size() == 2 && ticks.values().size() == 2_000);

    broker.topics().produce(List.of(new ProducerRecord<>(topic, 1, start + 75, "ann", "x")));
    Runs.await("the late visit", () -> visits.values().size() == 3);
    broker.drain(result);

    assertThat(visits.elements())
        .map(pane -> pane.getPaneInfo().getTiming() + " " + pane.getValue().getValue())
        .containsExactly("ON_TIME 3", "ON_TIME 3", "LATE 7");
    assertThat(ticks.values()).isEqualTo(LongStream.rangeClosed(1, 2_000).boxed().toList());
  }

  @Test
  void aWatchedFolderIsReadAgainstAViewThatIsRefreshedUntilADrain() throws IOException {
    Pipeline pipeline = broker.pipeline();
    PCollectionView<Long> refreshes =
        pipeline
            .apply(PeriodicImpulse.create().withInterval(Duration.millis(200)))
            .apply(
                Window.<Instant>configure()
                    .triggering(Repeatedly.forever(AfterProcessingTime.pastFirstElementInPane()))
                    .accumulatingFiredPanes())
            .apply(Combine.globally(Count.<Instant>combineFn()).asSingletonView());
    PCollection<String> lines =
        pipeline.apply(
            TextIO.read()
                .from(dir + "/*.txt")
                .watchForNewFiles(Duration.millis(100), Watch.Growth.never()));
    Seen<String> all = Seen.of(lines);
    Seen<Long> versions =
        Seen.of(
            lines.apply(
                MapElements.into(TypeDescriptors.longs())
                    .via(
                        Contextful.fn(
                            (line, context) -> context.sideInput(refreshes),
                            Requirements.requiresSideInputs(refreshes)))));
    MillraceResult result = broker.start(pipeline);

    List<String> names = new ArrayList<>();
    while (Set.copyOf(versions.values()).size() < 2) {
      String name = names.size() + ".txt";
      names.add(name);
      Files.move(Files.writeString(dir.resolve("partial"), name), dir.resolve(name));
      Runs.await(name, () -> versions.values().size() == names.size());
      assertThat(names).as("files read before the view changed").hasSizeLessThan(100);
    }
    broker.drain(result);

    assertThat(all.values()).isEqualTo(names);
  }

  @Test
  void aCompressedFileIsReadOverManyTransactionsAndGoesOnAfterAStop() throws IOException {
    int lines = 3_000;
    Path file = dir.resolve("numbers.gz");
    try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(file))) {
      for (int line = 0; line < lines; line++) {
        out.write((line + "\n").getBytes(StandardCharsets.UTF_8));
      }
    }
    String output = broker.topics().create("lines", 1);
    LongFunction<Pipeline> copy =
        nanosPerLine -> {
          Pipeline pipeline = broker.pipeline();
          pipeline
              .apply(TextIO.read().from(file.toString()))
              .apply(
                  MapElements.into(TypeDescriptors.strings())
                      .via(
                          line -> {
                            LockSupport.parkNanos(nanosPerLine);
                            return line;
                          }))
              .apply(broker.kafka().write(output));
          return pipeline;
        };

    MillraceResult first = broker.start(copy.apply(50_000_000));
    int firstCommitted = broker.topics().consume(output, 1).size();
    first.cancel();
    assertThat(broker.topics().readAll(output)).hasSizeBetween(firstCommitted, lines - 1);
    broker.runToEnd(copy.apply(0));

    assertThat(broker.topics().readAll(output))
        .map(record -> Integer.parseInt(record.value()))
        .isEqualTo(IntStream.range(0, lines).boxed().toList());
  }

  @Test
  void aSlowSequenceWithAnEndIsCommittedAsItComesAndGoesOnAfterAStop() {
    String output = broker.topics().create("numbers", 1);
    Supplier<Pipeline> count =
        () -> {
          Pipeline pipeline = broker.pipeline();
          pipeline
              .apply(GenerateSequence.from(0).to(9_000).withRate(1, Duration.millis(100)))
              .apply(ToString.elements())
              .apply(broker.kafka().write(output));
          return pipeline;
        };

    MillraceResult first = broker.start(count.get());
    broker.topics().consume(output, 1);
    first.cancel();
    int before = broker.topics().readAll(output).size();
    MillraceResult second = broker.start(count.get());
    broker.topics().consume(output, before + 1);
    broker.drain(second);

    List<String> numbers =
        broker.topics().readAll(output).stream().map(ConsumerRecord::value).toList();
    assertThat(numbers)
        .isEqualTo(IntStream.range(0, numbers.size()).mapToObj(Integer::toString).toList());
  }

  /** From a key's first element on, emits the number of each millisecond after the start. */
  private static final class Tick extends DoFn<KV<String, String>, Long> {
    private final long start;
    private final long count;

    @StateId("started")
    private final StateSpec<ValueState<Boolean>> started = StateSpecs.value();

    @TimerId("tick")
    private final TimerSpec tick = TimerSpecs.timer(TimeDomain.EVENT_TIME);

    Tick(long start, long count) {
      this.start = start;
      this.count = count;
    }

    @ProcessElement
    public void begin(
        @StateId("started") ValueState<Boolean> started, @TimerId("tick") Timer tick) {
      if (started.read() == null) {
        started.write(true);
        tick.set(new Instant(start + 1));
      }
    }

    @OnTimer("tick")
    public void tick(
        @Timestamp Instant time, @TimerId("tick") Timer tick, OutputReceiver<Long> out) {
      long number = time.getMillis() - start;
      out.output(number);
      if (number < count) {
        tick.set(time.plus(Duration.millis(1)));
      }
    }
  }
}
