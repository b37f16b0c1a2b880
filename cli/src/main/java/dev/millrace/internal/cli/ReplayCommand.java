package dev.millrace.internal.cli;

import dev.millrace.internal.cli.shared.ApplicationOptions;
import dev.millrace.internal.cli.shared.Confirmation;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.snapshot.Replay;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "replay",
    description = "Make a stopped application read input again, from a time or from offsets.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ReplayCommand implements Runnable {
  /** Neither choice is harmless, so there is no default. */
  static final class StateChoice {
    @Option(
        names = "--keepState",
        required = true,
        description = "Keep state and watermarks. Records for windows that have closed are late.")
    boolean keep;

    @Option(
        names = "--dropState",
        required = true,
        description = "Delete all state, and start empty.")
    boolean drop;
  }

  @Spec CommandSpec command;
  @Mixin ApplicationOptions application;
  @Mixin OffsetOptions offsets;
  @Mixin Confirmation confirmation;
  @Mixin Output output;

  @ArgGroup(multiplicity = "1")
  StateChoice state;

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description =
          "Start at the first records with this timestamp or a later one, such as 2026-03-01T00:00:00Z.")
  @Nullable String from;

  @Option(
      names = "--topic",
      paramLabel = "TOPIC",
      description =
          "An input that --from is for. May be repeated. The default is all but those of live tables.")
  List<String> topics = new ArrayList<>();

  @Override
  public void run() {
    Map<TopicPartition, Long> given = offsets.byPartition(command);
    if (from == null && (given.isEmpty() || !topics.isEmpty())) {
      throw new ParameterException(
          command.commandLine(),
          given.isEmpty()
              ? "Say where to start, with --from or --offset."
              : "--topic needs --from.");
    }
    Replay.Request request =
        new Replay.Request(from == null ? null : millis(from), topics, given, state.keep);
    new RewindDialogue(application, confirmation, output)
        .hold(
            brokers -> new Replay(brokers, request),
            "Application '%s' reads its input again, %s its state:"
                .formatted(application.id(), state.drop ? "without" : "with"),
            "Application '%s' is ready for the replay. Start it to go on."
                .formatted(application.id()));
  }

  private long millis(String time) {
    try {
      return OffsetDateTime.parse(time).toInstant().toEpochMilli();
    } catch (DateTimeParseException | ArithmeticException e) {
      throw new ParameterException(
          command.commandLine(),
          "--from=%s is no time with a zone. Write it as 2026-03-01T00:00:00Z or 2026-03-01T00:00+01:00."
              .formatted(time));
    }
  }
}
