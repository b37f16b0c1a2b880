package dev.millrace.simulation;

import static dev.millrace.flow.Backfills.GAP_MILLIS;
import static dev.millrace.flow.Backfills.PARTITIONS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceRunner;
import dev.millrace.flow.Backfills;
import dev.millrace.internal.flow.FlowLimits;
import dev.millrace.internal.kafka.KafkaBindings;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.simulation.host.Job;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.beam.sdk.transforms.Combine;
import org.apache.beam.sdk.transforms.Count;
import org.apache.beam.sdk.transforms.Create;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.splittabledofn.ManualWatermarkEstimator;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.splittabledofn.WatermarkEstimators;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionView;
import org.joda.time.Instant;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Back-pressure and alignment on two instances, with a fast source that is a topic or a DoFn. */
class BackfillTest {
  private static final String SERVERS = "unused.invalid:9092";
  private static final int RECORDS = 3000;
  private static final long LAST_MILLIS = (RECORDS - 1L) * GAP_MILLIS;
  private static final int SMALL = 20;
  private static final int LARGE = 2000;
  private static final int PATIENT = Integer.MAX_VALUE;
  private static final int FAULTS = 8;
  private static final FlowLimits TIGHT = new FlowLimits(100_000, 10_000);
  private static final FlowLimits LOOSE = new FlowLimits(1L << 40, 1L << 40);

  enum Source {
    TOPIC,
    SPLITTABLE;

    PCollection<KV<String, String>> open(Pipeline pipeline, int bytes, int patience) {
      return this == TOPIC
          ? Backfills.read(pipeline, "Fast", SERVERS, "fast", patience)
          : pipeline.apply(Create.of(0, 1)).apply("Fast", ParDo.of(new History(bytes)));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aSlowStepBoundsEachShuffleOfAChain(Source source) {
    Job job = chain(source);
    long history = (long) RECORDS * PARTITIONS * LARGE;

    assertThat(peakBacklog(job, 0, 0, LOOSE)).isGreaterThan(history * 3 / 4);
    // The slow step takes a sixth of it in five seconds, and the stage before it twice that at
    // first.
    assertThat(peakBacklog(job, 0, 0, TIGHT)).isLessThan(history / 2);
    peakBacklog(job, 1, FAULTS, TIGHT);
  }

  @ParameterizedTest
  @EnumSource
  void aFastInputStaysNearTheSlowOneThatItIsJoinedWith(Source source) {
    Job job = join(source, PATIENT);

    assertThat(peakLead(job, 0, 0, LOOSE)).isGreaterThan(LAST_MILLIS * 2 / 3);
    assertThat(peakLead(job, 0, 0, TIGHT)).isLessThan(LAST_MILLIS / 2);
    peakLead(job, 1, FAULTS, TIGHT);
  }

  @Test
  void aPausedPartitionIsNotTakenForIdle() {
    BackfillRun run = new BackfillRun(join(Source.TOPIC, 6), 0, 0, TIGHT);
    run.load("fast", RECORDS, SMALL);
    run.load("slow", RECORDS, 2 * LARGE);
    run.slowDown("slow", 2); // This is a record every two seconds.

    run.runUntil(() -> run.leastOffset("slow") >= 10);

    assertThat(run.leastOffset("fast")).isBetween(1L, RECORDS / 2L);
    assertThat(run.watermarks("Fast").max().orElseThrow()).isLessThan(LAST_MILLIS);
  }

  @Test
  void aPartitionWhoseCallsFailIsWaitedForAndNotTakenForIdle() {
    MillraceOptions options = PipelineOptionsFactory.as(MillraceOptions.class);
    options.setRetries(Map.of("Call", 100));
    Job job =
        job(
            options,
            pipeline ->
                Backfills.join(
                    Backfills.inWindows(Source.TOPIC.open(pipeline, SMALL, PATIENT)),
                    Backfills.inWindows(
                        Backfills.read(pipeline, "Slow", SERVERS, "slow", 6)
                            .apply("Call", ParDo.of(new CallService())))));
    BackfillRun run = new BackfillRun(job, 0, 0, TIGHT);
    run.load("fast", RECORDS, SMALL);
    run.load("slow", RECORDS, SMALL);
    run.slowDown("fast", 4);
    AtomicInteger tenthsOfASecond = new AtomicInteger();

    CallService.IS_DOWN.set(true);
    run.runUntil(() -> tenthsOfASecond.incrementAndGet() == 600);
    assertThat(run.leastOffset("fast")).isBetween(1L, RECORDS * 2L / 3);

    CallService.IS_DOWN.set(false);
    run.runUntil(() -> run.leastOffset("slow") == RECORDS && run.leastOffset("fast") == RECORDS);
    assertThat(run.drain()).isEqualTo(Backfills.joined(RECORDS).toList());
  }

  @Test
  void aDrainEndsWhileTasksArePaused() {
    BackfillRun run = new BackfillRun(chain(Source.TOPIC), 0, 0, TIGHT);
    run.load("fast", RECORDS, LARGE);
    run.slowDown(run.shuffleOf("Second"), 100);
    run.runUntil(() -> run.pauses.stream().anyMatch(why -> why.contains("'First")));

    assertThat(run.drain()).hasSizeBetween(1, RECORDS);
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void noFaultStopsABackfillOrChangesItsResult(Source source) {
    Job chain = chain(source);
    Job join = join(source, PATIENT);
    LongStream.range(0, Long.getLong("seeds", 200))
        .parallel()
        .forEach(
            seed -> {
              peakBacklog(chain, seed, FAULTS, TIGHT);
              peakLead(join, seed, FAULTS, TIGHT);
            });
  }

  /** Checks a run's output, and returns the most bytes that waited in either shuffle. */
  private static long peakBacklog(Job job, long seed, int faults, FlowLimits limits) {
    BackfillRun run = new BackfillRun(job, seed, faults, limits);
    run.load("fast", RECORDS, LARGE);
    List<String> shuffles = List.of(run.shuffleOf("First"), run.shuffleOf("Second"));
    run.slowDown(shuffles.get(1), 200);
    LongSummaryStatistics backlog = new LongSummaryStatistics();

    run.runUntil(
        () -> {
          shuffles.forEach(topic -> backlog.accept(run.backlogBytes(topic)));
          return hasEnded(run, "Fast");
        });

    assertThat(run.drain()).as("Seed %d", seed).hasSize(RECORDS * PARTITIONS);
    return backlog.getMax();
  }

  /** Checks a run's output, and returns the most milliseconds by which the fast input led. */
  private static long peakLead(Job job, long seed, int faults, FlowLimits limits) {
    BackfillRun run = new BackfillRun(job, seed, faults, limits);
    run.load("fast", RECORDS, SMALL);
    run.load("slow", RECORDS, SMALL);
    run.slowDown("slow", 2);
    LongSummaryStatistics lead = new LongSummaryStatistics();

    run.runUntil(
        () -> {
          long slow = run.leastOffset("slow") * GAP_MILLIS;
          run.watermarks("Fast").forEach(fast -> lead.accept(Math.min(fast, LAST_MILLIS) - slow));
          return slow > LAST_MILLIS && hasEnded(run, "Fast");
        });

    assertThat(run.drain()).as("Seed %d", seed).isEqualTo(Backfills.joined(RECORDS).toList());
    return lead.getMax();
  }

  private static boolean hasEnded(BackfillRun run, String source) {
    return run.watermarks(source).filter(time -> time >= LAST_MILLIS).count() == PARTITIONS;
  }

  private static Job chain(Source source) {
    return job(
        pipeline ->
            source
                .open(pipeline, LARGE, PATIENT)
                .apply("First", Redistribute.byKey())
                .apply("Second", Redistribute.byKey())
                .apply(ParDo.of(new Backfills.Resize(0))));
  }

  /** The slow input reads a view that it feeds, and has a third partition that stays empty. */
  private static Job join(Source source, int patience) {
    return job(
        pipeline -> {
          PCollection<KV<String, String>> slow =
              Backfills.inWindows(Backfills.read(pipeline, "Slow", SERVERS, "slow", PATIENT));
          PCollectionView<Long> count =
              slow.apply(Combine.globally(Count.<KV<String, String>>combineFn()).asSingletonView());
          return Backfills.join(
              Backfills.inWindows(source.open(pipeline, SMALL, patience)),
              slow.apply(ParDo.of(new Counted()).withSideInput("count", count)));
        });
  }

  private static Job job(Function<Pipeline, PCollection<KV<String, String>>> steps) {
    return job(PipelineOptionsFactory.as(MillraceOptions.class), steps);
  }

  private static Job job(
      MillraceOptions options, Function<Pipeline, PCollection<KV<String, String>>> steps) {
    options.setRunner(MillraceRunner.class);
    Pipeline pipeline = Pipeline.create(options);
    Backfills.write(steps.apply(pipeline), SERVERS, "out");
    Plan plan = Plan.of(pipeline, KafkaBindings.offline(pipeline, options));
    Map<String, Integer> inputs = Map.of("fast", PARTITIONS, "slow", PARTITIONS + 1);
    return new Job(
        plan, new Layout("backfill", new UUID(0, 0), PARTITIONS, inputs), options, List.of("out"));
  }

  private static final class CallService extends DoFn<KV<String, String>, KV<String, String>> {
    /** A DoFn is copied by serializing it, so the test can reach it only through a constant. */
    static final AtomicBoolean IS_DOWN = new AtomicBoolean();

    @ProcessElement
    public void process(
        @Element KV<String, String> element, OutputReceiver<KV<String, String>> out) {
      if (IS_DOWN.get()) {
        throw new IllegalStateException("The service is down.");
      }
      out.output(element);
    }
  }

  private static final class Counted extends DoFn<KV<String, String>, KV<String, String>> {
    @ProcessElement
    public void process(
        @Element KV<String, String> element,
        @SideInput("count") Long count,
        OutputReceiver<KV<String, String>> out) {
      out.output(KV.of(element.getKey(), count.toString()));
    }
  }

  /** Emits what one partition of a history has. */
  @DoFn.UnboundedPerElement
  private static final class History extends DoFn<Integer, KV<String, String>> {
    private static final int OUTPUTS_PER_CALL = 20;

    private final String value;

    History(int bytes) {
      value = "x".repeat(bytes);
    }

    @GetInitialRestriction
    public OffsetRange all() {
      return new OffsetRange(0, RECORDS);
    }

    @NewWatermarkEstimator
    public WatermarkEstimators.Manual estimator(@WatermarkEstimatorState Instant state) {
      return new WatermarkEstimators.Manual(state);
    }

    @GetInitialWatermarkEstimatorState
    public Instant epoch() {
      return Instant.EPOCH;
    }

    @ProcessElement
    public ProcessContinuation process(
        RestrictionTracker<OffsetRange, Long> tracker,
        ManualWatermarkEstimator<Instant> watermark,
        OutputReceiver<KV<String, String>> out) {
      for (long index = tracker.currentRestriction().getFrom(); tracker.tryClaim(index); index++) {
        Instant time = new Instant(index * GAP_MILLIS);
        out.outputWithTimestamp(KV.of(Backfills.key(index), value), time);
        watermark.setWatermark(time);
        if (index % OUTPUTS_PER_CALL == OUTPUTS_PER_CALL - 1) {
          return ProcessContinuation.resume();
        }
      }
      return ProcessContinuation.stop();
    }
  }
}
