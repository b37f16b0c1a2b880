package dev.millrace.testing;

import dev.millrace.MillraceOptions;
import dev.millrace.MillraceResult;
import dev.millrace.MillraceRunner;
import dev.millrace.Reset;
import dev.millrace.internal.kafka.KafkaBindings;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Step;
import dev.millrace.testing.internal.driver.DriverRun;
import dev.millrace.testing.internal.driver.FinishedResult;
import dev.millrace.testing.internal.driver.ManualClock;
import dev.millrace.testing.internal.driver.TemporaryApplication;
import java.time.InstantSource;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.PipelineRunner;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.testing.TestPipeline;

/**
 * The runner for {@link TestPipeline}: {@code --runner=TestMillraceRunner}. It blocks until the
 * pipeline is done. Each run has a fresh application id and state directory, and cleans up. {@code
 * --applicationId} and {@code --stateDir}, if given, are their prefix and their parent.
 *
 * <p>It runs on a TopologyTestDriver or, if given {@code --bootstrapServers}, on that cluster. A
 * pipeline that reads topics needs a cluster, or else {@link MillraceTestDriver}.
 */
public final class TestMillraceRunner extends PipelineRunner<PipelineResult> {
  private final MillraceOptions options;

  private TestMillraceRunner(MillraceOptions options) {
    this.options = options;
  }

  /** Creates the runner. Beam calls this method. */
  public static TestMillraceRunner fromOptions(PipelineOptions options) {
    return new TestMillraceRunner(options.as(MillraceOptions.class));
  }

  /**
   * Runs the pipeline to its end.
   *
   * @throws Pipeline.PipelineExecutionException with the exception of the user's code as its cause
   */
  @Override
  public PipelineResult run(Pipeline pipeline) {
    return options.getBootstrapServers() == null ? onDriver(pipeline) : onCluster(pipeline);
  }

  private PipelineResult onCluster(Pipeline pipeline) {
    String id = options.getApplicationId();
    String stateDir = options.getStateDir();
    try (TemporaryApplication temporary = new TemporaryApplication(options)) {
      options.setApplicationId(temporary.id());
      options.setStateDir(temporary.directory().toString());
      try (Started run = new Started(MillraceRunner.fromOptions(options).run(pipeline), options)) {
        run.result().waitUntilFinish();
        return run.result();
      }
    } finally {
      options.setApplicationId(id);
      options.setStateDir(stateDir);
    }
  }

  /**
   * A run on a cluster, which closing cancels and resets. It is a resource, so that a failure to
   * clean up never hides the pipeline's own failure.
   */
  private record Started(MillraceResult result, MillraceOptions options) implements AutoCloseable {
    @Override
    public void close() {
      result.cancel();
      Reset.run(options);
    }
  }

  private PipelineResult onDriver(Pipeline pipeline) {
    Plan plan = Plan.of(pipeline, KafkaBindings.offline(pipeline, options));
    for (Step.Read read : plan.steps(Step.Read.class)) {
      throw new UnsupportedOperationException(
          "Nothing would feed the topics of '"
              + read.name()
              + "'. Give --bootstrapServers, or run the pipeline with MillraceTestDriver.");
    }
    ManualClock manual = new ManualClock(0);
    boolean scripted = !plan.steps(Step.Script.class).isEmpty();
    try (DriverRun run = new DriverRun(plan, options, scripted ? manual : InstantSource.system())) {
      run.playScripts(manual);
      run.runToEnd();
      return new FinishedResult(PipelineResult.State.DONE, run.host().metrics());
    }
  }
}
