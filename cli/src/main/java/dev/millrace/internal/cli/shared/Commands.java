package dev.millrace.internal.cli.shared;

import dev.millrace.internal.instance.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** Runs a picocli command, and turns its failure into one message and an exit code. */
public final class Commands {
  private static final String VERBOSE = "--verbose";
  private static final String LOG = "org.slf4j.simpleLogger.";

  private Commands() {}

  /**
   * Adds {@code --help} and {@code --verbose} to the command and its subcommands, runs the one that
   * the arguments name, and returns the exit code.
   */
  public static int execute(Object root, String... args) {
    // The logger reads its level when it is first used, which may be before the parser has run.
    boolean verbose = List.of(args).contains(VERBOSE);
    boolean json = List.of(args).contains(Output.JSON);
    System.getProperties().putIfAbsent(LOG + "defaultLogLevel", verbose ? "warn" : "off");
    System.getProperties().putIfAbsent(LOG + "log.dev.millrace", verbose ? "info" : "warn");

    CommandLine parser = new CommandLine(root);
    parser
        .getCommandSpec()
        .addOption(flag("Show this help.", "-h", "--help").usageHelp(true).build())
        .addOption(flag("Also show the log, and the stack of a failure.", VERBOSE).build());
    return parser
        .setExpandAtFiles(false)
        .setUsageHelpLongOptionsMaxWidth(30)
        .setUsageHelpWidth(100)
        .setParameterExceptionHandler((failure, unused) -> misused(failure, json))
        .setExecutionExceptionHandler(
            (failure, command, unused) -> {
              if (verbose) {
                failure.printStackTrace(command.getErr());
              }
              report(command, explain(failure), json);
              return failure instanceof CommandFailure known ? known.code() : CommandFailure.FAILED;
            })
        .execute(args);
  }

  private static OptionSpec.Builder flag(String description, String... names) {
    return OptionSpec.builder(names)
        .type(boolean.class)
        .description(description)
        .scopeType(ScopeType.INHERIT);
  }

  private static int misused(ParameterException failure, boolean json) {
    CommandLine command = failure.getCommandLine();
    report(command, String.valueOf(failure.getMessage()), json);
    if (!UnmatchedArgumentException.printSuggestions(failure, command.getErr())
        && !command.getSubcommands().isEmpty()) {
      command.usage(command.getErr());
    } else {
      command.getErr().printf("See: %s --help%n", command.getCommandSpec().qualifiedName());
    }
    return CommandFailure.MISUSED;
  }

  private static void report(CommandLine command, String message, boolean json) {
    command.getErr().println(Output.printable(message));
    if (json) {
      command.getOut().println(Output.toJson(Map.of("error", message)));
    }
  }

  /** Returns what to tell the user about a failure. */
  public static String explain(Exception failure) {
    if (failure instanceof AuthorizationException) {
      return "The cluster refuses this user: %s Give the login of one that has the right in --kafkaPropertiesFile."
          .formatted(Failures.explain(failure).replaceFirst("\\.?$", "."));
    } else if (failure instanceof KafkaException || failure instanceof IOException) {
      return Failures.explain(failure);
    } else if (failure instanceof CommandFailure
        || failure instanceof IllegalArgumentException
        || failure instanceof IllegalStateException
        || failure instanceof UnsupportedOperationException
        || failure instanceof UncheckedIOException) {
      // These are Millrace's refusals. Their causes could quote a secret setting.
      return Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    }
    return "The command failed: %s. %s shows where.".formatted(failure, VERBOSE);
  }
}
