package dev.millrace.internal.kafka.fallback;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.binding.ClientRead;
import dev.millrace.internal.kafka.records.OffsetReset;
import dev.millrace.internal.kafka.records.PartitionReaders;
import dev.millrace.internal.kafka.steps.KafkaStep;
import dev.millrace.internal.kafka.steps.ReadInputs;
import dev.millrace.internal.splittable.SliceTracker;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.beam.sdk.coders.ByteArrayCoder;
import org.apache.beam.sdk.coders.Coder;
import org.apache.beam.sdk.coders.KvCoder;
import org.apache.beam.sdk.coders.VarLongCoder;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.splittabledofn.ManualWatermarkEstimator;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.splittabledofn.WatermarkEstimators;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.TupleTag;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Runs a read that cannot use the application's consumer, as a splittable DoFn. Each restriction is
 * a {@link Shard}, so the offsets commit with the application's state.
 */
@DoFn.UnboundedPerElement
public final class FallbackRead extends DoFn<byte[], Object> {
  private static final long serialVersionUID = 1L;
  private static final TupleTag<Object> MAIN = new TupleTag<>("records");
  private static final TupleTag<Object> BAD = new TupleTag<>("bad records");
  private static final int DEFAULT_SHARDS = 4;
  private static final Duration WITHOUT_PARTITIONS = Duration.millis(500);

  private record OpenShard(ShardReader reader, @Nullable GroupCommits commits) {}

  private final FallbackSpec spec;

  /**
   * A task's DoFn is discarded when its transaction fails, so no reader is ever ahead of its stored
   * restriction.
   */
  private transient Map<Long, OpenShard> open = new HashMap<>();

  private FallbackRead(FallbackSpec spec) {
    this.spec = spec;
  }

  /**
   * Returns the read that stands in for a step.
   *
   * @param security settings for its consumers, where the step has none of its own
   */
  public static ClientRead of(
      KafkaStep step,
      ReadInputs inputs,
      PartitionReaders readers,
      Map<String, Object> security,
      MillraceOptions options) {
    Map<String, Object> settings = new HashMap<>(security);
    settings.putAll(step.read().getConsumerConfig());
    // Only a single reader can count the records of all partitions.
    int shards =
        step.isLimited()
            ? 1
            : Objects.requireNonNullElse(options.getShufflePartitions(), DEFAULT_SHARDS);
    FallbackSpec spec =
        new FallbackSpec(
            readers,
            inputs,
            OffsetReset.of(step),
            settings,
            Objects.toString(step.config().get(ConsumerConfig.GROUP_ID_CONFIG), null),
            step.followingGroup().isPresent(),
            step.isLimited(),
            shards,
            String.valueOf(options.getApplicationId()),
            options.getStopAtEnd(),
            options.getSkipInputGaps());
    Map<TupleTag<?>, PCollection<?>> outputs = new LinkedHashMap<>();
    outputs.put(MAIN, step.bound().getOutputs().values().iterator().next());
    step.badRecords().ifPresent(bad -> outputs.put(BAD, bad));
    return new ClientRead(new FallbackRead(spec), MAIN, outputs);
  }

  @Setup
  public void setUp() {
    open = new HashMap<>();
  }

  @GetInitialRestriction
  public KV<Long, byte[]> first() {
    return restriction(0, 1);
  }

  @SplitRestriction
  public void split(OutputReceiver<KV<Long, byte[]>> out) {
    int count = PartitionFinder.shards(spec);
    IntStream.range(0, count).forEach(index -> out.output(restriction(index, count)));
  }

  private KV<Long, byte[]> restriction(int index, int count) {
    Shard shard = new Shard(index, count, spec.read().getMaxNumRecords());
    return KV.of((long) index, shard.encode());
  }

  @GetRestrictionCoder
  public Coder<KV<Long, byte[]>> restrictionCoder() {
    return KvCoder.of(VarLongCoder.of(), ByteArrayCoder.of());
  }

  @NewTracker
  public RestrictionTracker<KV<Long, byte[]>, byte[]> tracker(
      @Restriction KV<Long, byte[]> restriction) {
    return new SliceTracker(restriction);
  }

  @GetInitialWatermarkEstimatorState
  public Instant firstWatermark() {
    return BoundedWindow.TIMESTAMP_MIN_VALUE;
  }

  @NewWatermarkEstimator
  public ManualWatermarkEstimator<Instant> estimator(@WatermarkEstimatorState Instant watermark) {
    return new WatermarkEstimators.Manual(watermark);
  }

  @ProcessElement
  public ProcessContinuation read(
      ProcessContext context,
      RestrictionTracker<KV<Long, byte[]>, byte[]> tracker,
      ManualWatermarkEstimator<Instant> watermark,
      BundleFinalizer finalizer)
      throws Exception {
    KV<Long, byte[]> restriction = tracker.currentRestriction();
    long id = restriction.getKey();
    OpenShard shard =
        open.computeIfAbsent(id, unused -> open(Shard.decode(restriction.getValue())));
    ShardReader reader = shard.reader;
    tracker.tryClaim(SliceTracker.BEGIN);
    reader.read(
        (index, value, time) -> context.outputWithTimestamp(index == 0 ? MAIN : BAD, value, time));
    startClock(reader.shard());
    if (shard.commits != null) {
      shard.commits.note(reader.shard(), finalizer);
    }
    if (reader.isDone()) {
      finalizer.afterBundleCommit(BoundedWindow.TIMESTAMP_MAX_VALUE, () -> close(id));
      return ProcessContinuation.stop();
    }
    // To Beam a limited read is bounded, so none of its elements may be late.
    if (!spec.limited()) {
      watermark.setWatermark(reader.watermark());
    }
    tracker.tryClaim(reader.shard().encode());
    return ProcessContinuation.resume()
        .withResumeDelay(reader.shard().open().isEmpty() ? WITHOUT_PARTITIONS : Duration.ZERO);
  }

  private OpenShard open(Shard shard) {
    ShardReader reader = new ShardReader(spec, shard);
    String group = spec.commits() ? spec.group() : null;
    return new OpenShard(reader, group == null ? null : new GroupCommits(group, reader.consumer()));
  }

  /** The time of {@code withMaxReadTime} counts from the read's first call, over any restart. */
  private void startClock(Shard shard) {
    Duration limit = spec.read().getMaxReadTime();
    if (limit != null && shard.deadline == Shard.NONE) {
      long now = System.currentTimeMillis();
      shard.deadline = now + Math.min(limit.getMillis(), Long.MAX_VALUE - now);
    }
  }

  private void close(long id) {
    OpenShard shard = open.remove(id);
    if (shard != null) {
      shard.reader.close();
    }
  }

  @Teardown
  public void tearDown() {
    List.copyOf(open.keySet()).forEach(this::close);
  }
}
