package dev.millrace.internal.flow;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.binding.TopicBindings;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.HoldChains;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.progress.TaskProgress.Flow;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.task.ManualTaskClock;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.GroupByKey;
import org.apache.beam.sdk.transforms.Impulse;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Redistribute;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;

/** Left and Right are grouped in windows of a second. Main reads Side, and Alone meets no other. */
class TaskFlowTest {
  private static final Plan PLAN = plan();
  private static final Layout LAYOUT = new Layout("app", new UUID(0, 0), 1, Map.of());
  private static final int LIMIT = 10_000;
  private static final long NONE = Long.MAX_VALUE;
  private static final long BACKLOG = 1_000_000;

  private final ManualTaskClock clock = new ManualTaskClock(1_700_000_000_000L);
  private final FlowBoard board = board();
  private final TaskFlow left = board.open(stage("Left"), 0);
  private final PartitionAlignment partition = left.alignPartition("left");
  private long position;

  @Test
  void sourcesAreAlignedOnlyWhereStateWaitsForTheirWatermarks() {
    AlignmentGroups groups = new AlignmentGroups(PLAN);

    assertThat(groups.leadsOf(stage("Left")))
        .isEqualTo(Map.of(stage("Left").id(), 1000L, stage("Right").id(), 1000L));
    assertThat(groups.leadsOf(stage("Main"))).isEqualTo(Map.of(stage("Side").id(), 0L));
    assertThat(groups.leadsOf(stage("Side"))).isEmpty();
    assertThat(groups.leadsOf(stage("Alone"))).isEmpty();
  }

  @Test
  void aSenderWaitsForAReceiverThatHasNeverReportedUntilThatHasTakenItsFrames() {
    ShuffleBacklog backlog = left.backlogIn(stage("Group").shuffle().orElseThrow()).orElseThrow();
    backlog.sent(LIMIT);
    backlog.appended(0, 7, LIMIT);
    assertThat(left.isBackPressured()).isTrue();
    hear("Group", 7, NONE);
    assertThat(left.isBackPressured()).isTrue();
    HoldChains chains = new HoldChains(PLAN, LAYOUT, List.of(progress("Left", left.report(0))));
    assertThat(chains.of(stage("Left")).orElseThrow().toString())
        .contains("It is paused until 'Group' has taken more");

    hear("Group", 8, NONE);

    assertThat(left.isBackPressured()).isFalse();
    assertThat(left.pause()).isEmpty();
  }

  @Test
  void aPartitionWaitsUntilTheOtherIsWithinAWindowOfIt() {
    readTo(5000, BACKLOG);
    assertThat(partition.mustWait()).as("For a task that has not reported").isTrue();
    hear("Right", 0, 3999);
    assertThat(partition.mustWait()).isTrue();

    hear("Right", 0, 4000);

    assertThat(partition.mustWait()).isFalse();
  }

  @Test
  void aTaskThatHasMovedAwayIsKnownByWhatItsNewOwnerCommits() {
    board.open(stage("Right"), 0).alignPartition("right").measure(0, 0, BACKLOG);
    hear("Right", 0, NONE);
    hear("Left", 0, 5000);
    readTo(5000, BACKLOG);
    assertThat(partition.mustWait()).isTrue();

    clock.advance(2000);

    assertThat(partition.mustWait()).isFalse();
  }

  @Test
  void aPartitionThatKeepsUpNeitherWaitsNorHoldsAnother() {
    readTo(0, 0);
    for (int second = 1; second < 10; second++) {
      clock.advance(1000);
      readTo(second * 1000L, 50);

      assertThat(partition.mustWait()).isFalse();
      assertThat(left.report(0).behindAt()).isEqualTo(NONE);
    }
  }

  @Test
  void aPartitionOnProcessingTimeNeitherWaitsNorHoldsAnother() {
    readTo(clock.millis(), BACKLOG);

    assertThat(partition.mustWait()).isFalse();
    assertThat(left.report(0).behindAt()).isEqualTo(NONE);
  }

  @Test
  void aBacklogThatGivesNoRecordStopsHoldingOthersUnlessItIsPaused() {
    readTo(5000, BACKLOG);
    clock.advance(6000);
    assertThat(partition.mustWait()).isTrue();
    endBundle(5000, BACKLOG);
    assertThat(partition.isQuietByPause()).isTrue();
    hear("Right", 0, NONE);
    assertThat(left.report(0).behindAt()).isEqualTo(5000);

    clock.advance(6000);
    endBundle(5000, BACKLOG);

    assertThat(left.report(0).behindAt()).isEqualTo(NONE);
  }

  @Test
  void ofTwoRestrictionsOnlyTheOneAheadWaitsAndNotForAWatermarkThatStandsStill() {
    hear("Left", 0, NONE);
    RestrictionAlignment restrictions = board.open(stage("Right"), 0).alignRestrictions("R", true);
    restrictions.goesOn(1, 1, 0, 10);
    restrictions.goesOn(2, LIMIT, 0, 5000);
    assertThat(restrictions.mustWait(1)).isFalse();
    assertThat(restrictions.mustWait(2)).isTrue();

    clock.advance(10_000);
    restrictions.goesOn(1, 1, 10, 10);

    assertThat(restrictions.mustWait(2)).isFalse();
  }

  /** Reads a hundred records, which are more than the limit, and ends the bundle. */
  private void readTo(long watermark, long backlog) {
    for (int record = 0; record < 100; record++, position++) {
      partition.count(LIMIT / 100);
    }
    endBundle(watermark, backlog);
  }

  private void endBundle(long watermark, long backlog) {
    partition.measure(watermark, position, backlog);
    partition.endBundle();
  }

  private void hear(String stage, long taken, long behindAt) {
    board.hear(List.of(progress(stage, new Flow(taken, behindAt, ""))));
  }

  private static TaskProgress progress(String stage, Flow flow) {
    Hold none = Hold.NOTHING;
    return new TaskProgress(
        stage(stage).id(), 0, false, 0, 0, 0, 0, 0, none, 0, List.of(), "", none, Map.of(), flow);
  }

  private FlowBoard board() {
    FlowBoard made = new FlowBoard(PLAN, LAYOUT, clock::millis);
    made.enforce(new FlowLimits(LIMIT, LIMIT));
    return made;
  }

  private static Stage stage(String name) {
    return PLAN.stages().stream().filter(s -> s.name().startsWith(name)).findFirst().orElseThrow();
  }

  private static Plan plan() {
    Pipeline pipeline = Pipeline.create();
    PCollectionList.of(source(pipeline, "Left"))
        .and(source(pipeline, "Right"))
        .apply(Flatten.pCollections())
        .apply("Group", GroupByKey.create());
    source(pipeline, "Main")
        .apply(
            "Look up",
            ParDo.of(new Ignore()).withSideInputs(source(pipeline, "Side").apply(View.asList())));
    source(pipeline, "Alone").apply(Redistribute.byKey());
    return Plan.of(pipeline, TopicBindings.NONE);
  }

  private static PCollection<KV<String, String>> source(Pipeline pipeline, String name) {
    return pipeline
        .apply("Start " + name, Impulse.create())
        .apply(name, ParDo.of(new Endless()))
        .apply("Window " + name, Window.into(FixedWindows.of(Duration.standardSeconds(1))));
  }

  private static final class Ignore extends DoFn<KV<String, String>, Void> {
    @ProcessElement
    public void process() {}
  }

  @DoFn.UnboundedPerElement
  private static final class Endless extends DoFn<byte[], KV<String, String>> {
    @GetInitialRestriction
    public OffsetRange all() {
      return new OffsetRange(0, Long.MAX_VALUE);
    }

    @ProcessElement
    public ProcessContinuation process(RestrictionTracker<OffsetRange, Long> tracker) {
      return ProcessContinuation.resume();
    }
  }
}
