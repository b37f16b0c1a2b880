package dev.millrace.testing.internal;

import dev.millrace.testing.TestMillraceRunner;
import java.util.List;
import org.apache.beam.sdk.PipelineRunner;
import org.apache.beam.sdk.runners.PipelineRunnerRegistrar;

/** Lets {@code --runner=TestMillraceRunner} be found. */
public final class Registrar implements PipelineRunnerRegistrar {
  @Override
  public Iterable<Class<? extends PipelineRunner<?>>> getPipelineRunners() {
    return List.of(TestMillraceRunner.class);
  }
}
