package dev.millrace.internal.cli;

import dev.millrace.internal.cli.shared.Commands;
import picocli.CommandLine.Command;

/** Runs one of the operator's commands. Each is a class named in {@code subcommands}. */
@Command(
    name = "millrace",
    description = "Looks at and looks after the Millrace applications on a Kafka cluster.",
    synopsisSubcommandLabel = "COMMAND",
    footer =
        "%nTo run a file of Beam SQL: millrace sql FILE%nFor the options of a command: millrace COMMAND --help",
    subcommands = {
      ListCommand.class,
      DescribeCommand.class,
      DrainCommand.class,
      SnapshotCommand.class,
      RestoreCommand.class,
      ReplayCommand.class,
      ResetCommand.class,
      PurgeCommand.class,
    })
public final class Main {
  private Main() {}

  public static void main(String[] args) {
    System.exit(Commands.execute(new Main(), args));
  }
}
