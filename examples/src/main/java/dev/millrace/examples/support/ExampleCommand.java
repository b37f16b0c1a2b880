package dev.millrace.examples.support;

import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** An example that has nothing to check before its workspace is opened. */
public abstract class ExampleCommand implements Runnable {
  @Mixin RunnerFlags runnerFlags = new RunnerFlags();
  @Spec CommandSpec spec = CommandSpec.create();

  @Override
  public final void run() {
    try (Workspace workspace =
        Workspace.open(spec.name(), sharedId(), runnerFlags, spec.commandLine().getErr())) {
      run(workspace);
    }
  }

  protected abstract void run(Workspace workspace);

  /** The application to join, or null for one of this run's own. */
  protected @Nullable String sharedId() {
    return null;
  }

  protected final PrintWriter out() {
    return spec.commandLine().getOut();
  }
}
