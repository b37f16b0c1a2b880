package dev.millrace.upgrade;

import dev.millrace.MillraceResult;
import dev.millrace.internal.progress.TaskProgress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.range.OffsetRange;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.state.Timer;
import org.apache.beam.sdk.state.TimerSpec;
import org.apache.beam.sdk.state.TimerSpecs;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.Flatten;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.Values;
import org.apache.beam.sdk.transforms.View;
import org.apache.beam.sdk.transforms.splittabledofn.RestrictionTracker;
import org.apache.beam.sdk.transforms.windowing.AfterPane;
import org.apache.beam.sdk.transforms.windowing.Repeatedly;
import org.apache.beam.sdk.transforms.windowing.Window;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.PCollectionList;
import org.apache.beam.sdk.values.PCollectionView;
import org.joda.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Timers and restrictions that an earlier version stored, when their step gains a view. */
class StoredWorkTest {
  private @TempDir Path directory;

  @Test
  void anOverdueTimerAndAStoredRestrictionWaitForANewView() {
    try (Releases app = new Releases(directory)) {
      String side = app.topics.create("side", 1);
      app.send(app.input, "a=1");
      MillraceResult first = app.start(p -> poll(app, p, List.of()));
      app.expect("timer set", "restriction begun");
      first.cancel();

      MillraceResult second =
          app.start(
              p ->
                  poll(
                      app,
                      p,
                      List.of(
                          app.read(p, "Side", side)
                              .apply(Values.create())
                              .apply(
                                  Window.<String>configure()
                                      .triggering(
                                          Repeatedly.forever(AfterPane.elementCountAtLeast(1)))
                                      .discardingFiredPanes())
                              .apply("Word", View.asSingleton()))));
      app.awaitProgress(
          tasks ->
              second.getState().isTerminal()
                  || Stream.of("'Timed", "'Split")
                      .allMatch(
                          step -> tasks.stream().anyMatch(task -> waitsForAView(task, step))));
      app.send(side, "word=new");

      app.expect("timer saw new", "restriction saw new");
    }
  }

  private static boolean waitsForAView(TaskProgress task, String step) {
    return task.heldBy().kind() == TaskProgress.Kind.VIEW && task.heldBy().detail().contains(step);
  }

  private static void poll(Releases app, Pipeline pipeline, List<PCollectionView<String>> views) {
    PCollection<KV<String, String>> input = app.read(pipeline);
    boolean reads = !views.isEmpty();
    ParDo.SingleOutput<KV<String, String>, String> timed =
        reads
            ? ParDo.of(new ReadingTimer()).withSideInput("word", views.get(0))
            : ParDo.of(new LoopingTimer());
    app.write(
        PCollectionList.of(input.apply("Timed", timed))
            .and(input.apply("Split", ParDo.of(new Polling(views)).withSideInputs(views)))
            .apply(Flatten.pCollections()));
  }

  private static final class LoopingTimer extends DoFn<KV<String, String>, String> {
    @TimerId("poll")
    private final TimerSpec poll = TimerSpecs.timer(TimeDomain.PROCESSING_TIME);

    @ProcessElement
    public void start(@TimerId("poll") Timer timer, OutputReceiver<String> out) {
      again(timer);
      out.output("timer set");
    }

    @OnTimer("poll")
    public void again(@TimerId("poll") Timer timer) {
      timer.offset(Duration.millis(100)).setRelative();
    }
  }

  private static final class ReadingTimer extends DoFn<KV<String, String>, String> {
    @TimerId("poll")
    private final TimerSpec poll = TimerSpecs.timer(TimeDomain.PROCESSING_TIME);

    @ProcessElement
    public void ignore() {}

    @OnTimer("poll")
    public void read(@SideInput("word") String word, OutputReceiver<String> out) {
      out.output("timer saw " + word);
    }
  }

  /** Goes on until it has a view to read. */
  private static final class Polling extends DoFn<KV<String, String>, String> {
    private final List<PCollectionView<String>> views;

    Polling(List<PCollectionView<String>> views) {
      this.views = views;
    }

    @GetInitialRestriction
    public OffsetRange both() {
      return new OffsetRange(0, 2);
    }

    @ProcessElement
    public ProcessContinuation poll(
        ProcessContext context, RestrictionTracker<OffsetRange, Long> tracker) {
      if (tracker.currentRestriction().getFrom() == 0 && tracker.tryClaim(0L)) {
        context.output("restriction begun");
      } else if (!views.isEmpty() && tracker.tryClaim(1L)) {
        context.output("restriction saw " + context.sideInput(views.get(0)));
        return ProcessContinuation.stop();
      }
      return ProcessContinuation.resume().withResumeDelay(Duration.millis(100));
    }
  }
}
