package dev.millrace.internal.cli;

import dev.millrace.MillraceOptions;
import dev.millrace.Reset;
import dev.millrace.internal.cli.shared.ApplicationOptions;
import dev.millrace.internal.cli.shared.Confirmation;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.cli.shared.Progress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "reset",
    description = "Delete a stopped application's state, so that its next start is a first one.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ResetCommand implements Runnable {
  /** The names of the components are those of {@code reset --json}, on which scripts rely. */
  record Result(String application, List<String> resources, boolean deleted) {}

  @Mixin ApplicationOptions application;
  @Mixin Confirmation confirmation;
  @Mixin Output output;

  @Option(
      names = "--stateDir",
      paramLabel = "DIR",
      description = "The application's directory for local state on this machine.")
  @Nullable String stateDir;

  @Override
  public void run() {
    MillraceOptions options = application.toRunnerOptions();
    options.setStateDir(stateDir);
    List<String> resources;
    try (Progress progress = output.progress()) {
      progress.update("Looking for what the application has made");
      resources = Reset.list(options);
    }
    String id = application.id();
    if (resources.isEmpty()) {
      report(resources, false, "There is nothing of application '%s'.".formatted(id));
    } else if (confirmation.ask(
        ("A reset deletes all state of application '%s'. Its next start reads its input as a first"
                + " one does, and may write output again. These are deleted:")
            .formatted(id),
        resources)) {
      try (Progress progress = output.progress()) {
        progress.update("Making sure that no instance runs, and then deleting");
        resources = Reset.run(options);
      }
      report(resources, true, "Application '%s' was reset.".formatted(id));
    } else {
      report(resources, false, "Nothing was deleted.");
    }
  }

  private void report(List<String> resources, boolean deleted, String line) {
    output.result(new Result(application.id(), resources, deleted), List.of(line));
  }
}
