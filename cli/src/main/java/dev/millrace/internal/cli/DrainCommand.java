package dev.millrace.internal.cli;

import dev.millrace.internal.cli.inspect.Standing;
import dev.millrace.internal.cli.inspect.Standing.State;
import dev.millrace.internal.cli.inspect.StoredApplication;
import dev.millrace.internal.cli.shared.ApplicationOptions;
import dev.millrace.internal.cli.shared.CommandFailure;
import dev.millrace.internal.cli.shared.Confirmation;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.cli.shared.Progress;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.kafka.ClientSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(name = "drain", description = "Stop reading, fire every open window, and end for good.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DrainCommand implements Runnable {
  private static final long POLL_MILLIS = 250;

  /** An instance that restarts its Kafka Streams client is out of the group for less than this. */
  private static final Duration LONGEST_ABSENCE = Duration.ofSeconds(30);

  /** The names of the components are those of {@code drain --json}, on which scripts rely. */
  record Result(String application, State state) {}

  @Spec CommandSpec command;
  @Mixin ApplicationOptions application;
  @Mixin Confirmation confirmation;
  @Mixin Output output;

  @Option(names = "--noWait", description = "End once the request is stored.")
  boolean noWait;

  @Option(
      names = "--timeoutSeconds",
      paramLabel = "N",
      description = "Stop waiting after this long. The default is to wait while an instance runs.")
  @Nullable Integer timeoutSeconds;

  @Override
  public void run() {
    if (timeoutSeconds != null && (noWait || timeoutSeconds < 1)) {
      throw new ParameterException(
          command.commandLine(), "--timeoutSeconds must be at least 1, and excludes --noWait.");
    }
    ClientSettings clients = output.connect(application.toRunnerOptions());
    try (Cluster cluster = new Cluster(clients.admin());
        StoredApplication stored = StoredApplication.open(application.id(), cluster, clients)) {
      Standing standing = stored.standing();
      if (standing.state() == State.REWRITING) {
        // A restore brings its own request to drain, or none, and would drop this one.
        throw new IllegalStateException(
            ("Application '%s' cannot be drained during %s. Try again once that has ended. If it"
                    + " has broken off, run it again or start the application.")
                .formatted(standing.id(), standing.rewrite()));
      } else if (standing.state() == State.DONE || standing.state() == State.DRAINED) {
        report(standing.state(), "There is nothing left to drain.");
      } else if (!confirmation.ask(
          "A drain of application '%s' cannot be undone:".formatted(standing.id()),
          effects(standing))) {
        report(standing.state(), "Nothing was changed.");
      } else {
        stored.control().requestDrain();
        if (noWait) {
          report(State.DRAINING, "The request is stored.");
        } else {
          await(stored);
          report(State.DRAINED, "Every window has fired.");
        }
      }
    }
  }

  private static List<String> effects(Standing standing) {
    List<String> effects = new ArrayList<>();
    standing.manifest().inputPartitions().keySet().stream()
        .map(topic -> "It stops reading topic " + topic + ".")
        .forEach(effects::add);
    effects.add("Every open window fires, with the part of its data that has been read.");
    effects.add(
        standing.instances().isEmpty()
            ? "No instance runs, so that happens at the next start."
            : "Its %d instance(s) then end.".formatted(standing.instances().size()));
    effects.add("Every later start ends at once, until a reset.");
    return effects;
  }

  private void await(StoredApplication stored) {
    long start = System.nanoTime();
    long lastSeen = start - LONGEST_ABSENCE.toNanos();
    try (Progress progress = output.progress()) {
      while (timeoutSeconds == null || since(start).toSeconds() < timeoutSeconds) {
        Standing standing = stored.standing();
        if (standing.state() == State.DRAINED) {
          return;
        } else if (!standing.instances().isEmpty()) {
          lastSeen = System.nanoTime();
        } else if (since(lastSeen).compareTo(LONGEST_ABSENCE) >= 0) {
          throw unfinished("no instance runs. The next start will finish it");
        }
        progress.update(
            "%d of %d tasks are done. %s"
                .formatted(
                    standing.tasksDone(),
                    standing.tasks(),
                    standing.holds().all().stream()
                        .map(chain -> chain.root().reason())
                        .findFirst()
                        .orElse("")));
        Cluster.pause(POLL_MILLIS);
      }
    } catch (RetriableException e) {
      throw unfinished("the cluster has stopped answering (" + e.getMessage() + ")");
    }
    throw unfinished("it has not ended within " + timeoutSeconds + " s. It goes on");
  }

  private CommandFailure unfinished(String why) {
    return CommandFailure.unfinished(
        "The request to drain application '%s' is stored, but %s."
            .formatted(application.id(), why));
  }

  private static Duration since(long nanoTime) {
    return Duration.ofNanos(System.nanoTime() - nanoTime);
  }

  private void report(State state, String detail) {
    output.result(
        new Result(application.id(), state),
        List.of("Application '%s' is %s. %s".formatted(application.id(), state, detail)));
  }
}
