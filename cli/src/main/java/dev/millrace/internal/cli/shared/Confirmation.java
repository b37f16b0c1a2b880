package dev.millrace.internal.cli.shared;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.Charset;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** This mixin has {@code --yes} and {@code --dryRun}, for what destroys or repeats anything. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class Confirmation {
  /** The launcher says in this property whether standard input and error are a terminal. */
  private static final String TERMINAL = "millrace.terminal";

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = {"-y", "--yes"},
      description = "Go ahead without asking.")
  boolean yes;

  @Option(names = "--dryRun", description = "Only list what would happen.")
  boolean dryRun;

  /**
   * Lists what is about to happen on standard error, and asks. It returns whether to go ahead,
   * which is false only for a dry run.
   *
   * @param heading a sentence that ends with a colon
   * @throws CommandFailure if the answer is not yes, or nobody is there to give one
   */
  public boolean ask(String heading, List<String> effects) {
    PrintWriter err = command.commandLine().getErr();
    err.println(Output.printable(heading));
    effects.forEach(effect -> err.println("  " + Output.printable(effect)));
    if (dryRun || yes) {
      return !dryRun;
    }
    if (!hasTerminal()) {
      throw CommandFailure.unconfirmed(
          "Nothing was changed, as there is no terminal to ask at. Add --yes to go ahead.");
    }
    err.print("Go ahead? [y/N] ");
    err.flush();
    if (!answer().strip().matches("(?i)y|yes")) {
      throw CommandFailure.unconfirmed("Nothing was changed.");
    }
    return true;
  }

  @SuppressWarnings("SystemConsoleNull") // Java 17 has no other way to ask.
  private static boolean hasTerminal() {
    return System.getProperty(TERMINAL) == null
        ? System.console() != null
        : Boolean.getBoolean(TERMINAL);
  }

  private static String answer() {
    try {
      String line =
          new BufferedReader(new InputStreamReader(System.in, Charset.defaultCharset())).readLine();
      return line == null ? "" : line;
    } catch (IOException e) {
      throw new UncheckedIOException("The answer could not be read. Add --yes to go ahead.", e);
    }
  }
}
