package dev.millrace.internal.cli;

import dev.millrace.internal.cli.shared.ApplicationOptions;
import dev.millrace.internal.cli.shared.Confirmation;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.cli.shared.Progress;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.rewrite.KafkaBrokers;
import dev.millrace.internal.runner.Applications;
import dev.millrace.internal.snapshot.Rewind;
import dev.millrace.internal.start.ApplicationResources;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Lists what a restore or a replay would do, asks, and does it. */
record RewindDialogue(ApplicationOptions application, Confirmation confirmation, Output output) {
  /** The names of the components are those of the JSON result, on which scripts rely. */
  record Result(
      String application, List<Claim.Offset> offsets, List<String> effects, boolean done) {}

  /**
   * Holds the dialogue.
   *
   * @param heading what is said before the list
   * @param whenDone what is said after the work
   */
  void hold(Function<Brokers, Rewind> plan, String heading, String whenDone) {
    try (ApplicationResources resources =
            waiting(
                "Waiting for the cluster to answer",
                () -> Applications.resources(application.toRunnerOptions()));
        KafkaBrokers brokers = resources.brokers()) {
      Rewind rewind =
          waiting(
              "Checking the inputs, and making sure that no instance runs",
              () -> plan.apply(brokers));
      List<String> effects = rewind.effects();
      boolean confirmed = confirmation.ask(heading, effects);
      if (confirmed) {
        try (Progress progress = output.progress()) {
          rewind.run(step -> progress.update("%s: %d%%".formatted(step.text(), step.percent())));
        }
      }
      output.result(
          new Result(application.id(), rewind.offsets(), effects, confirmed),
          List.of(confirmed ? whenDone : "Nothing was changed."));
    }
  }

  private <T> T waiting(String text, Supplier<T> work) {
    try (Progress progress = output.progress()) {
      progress.update(text);
      return work.get();
    }
  }
}
