package dev.millrace.testing.internal.driver;

import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.metrics.MetricResults;
import org.apache.beam.sdk.state.State;
import org.joda.time.Duration;

/** The result of a run that is over. */
public record FinishedResult(State state, MetricResults metrics) implements PipelineResult {
  @Override
  public State getState() {
    return state;
  }

  @Override
  public State cancel() {
    return state;
  }

  @Override
  public State drain() {
    return state;
  }

  @Override
  public State waitUntilFinish(Duration duration) {
    return state;
  }

  @Override
  public State waitUntilFinish() {
    return state;
  }
}
