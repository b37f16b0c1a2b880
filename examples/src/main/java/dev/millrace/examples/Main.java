package dev.millrace.examples;

import dev.millrace.examples.enrich.EnrichCommand;
import dev.millrace.examples.flights.FlightsCommand;
import dev.millrace.examples.service.ServiceCommand;
import dev.millrace.examples.sessions.SessionsCommand;
import dev.millrace.examples.support.BrokerCommand;
import dev.millrace.examples.support.Terminal;
import dev.millrace.examples.support.UserError;
import dev.millrace.examples.timeouts.TimeoutsCommand;
import dev.millrace.examples.watch.WatchCommand;
import org.slf4j.LoggerFactory;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** Lists the examples, or runs one. An example is a command named in {@code subcommands}. */
@Command(
    name = "examples/run",
    description = "Runs an example. For its options: examples/run EXAMPLE --help",
    synopsisSubcommandLabel = "EXAMPLE",
    commandListHeading = "%nExamples:%n",
    subcommands = {
      FlightsCommand.class,
      SessionsCommand.class,
      EnrichCommand.class,
      TimeoutsCommand.class,
      WatchCommand.class,
      ServiceCommand.class,
      BrokerCommand.class
    })
public final class Main implements Runnable {
  @CommandLine.Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  /** Exits with 0 on success, 2 for a wrong command line, and 1 for any other failure. */
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  /** Returns the parser, on which a test can replace the output streams. */
  public static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setExecutionExceptionHandler((failure, command, parsed) -> explain(failure, command));
  }

  @Override
  public void run() {
    commandLine().usage(System.out);
  }

  private static int explain(Exception failure, CommandLine command) {
    if (failure instanceof UserError) {
      command.getErr().println(Terminal.printable(String.valueOf(failure.getMessage())));
    } else {
      LoggerFactory.getLogger(Main.class).error("The example failed", failure);
      command.getErr().println("The example failed: " + Terminal.printable(failure.toString()));
      String log = System.getProperty("org.slf4j.simpleLogger.logFile", "the log above");
      command.getErr().println("The details are in " + log);
    }
    return 1;
  }
}
