package dev.millrace.internal.cli.shared;

/** Ends a command with a message, and an exit code that tells a script what happened. */
public final class CommandFailure extends RuntimeException {
  static final int FAILED = 1;
  static final int MISUSED = 2;
  private static final int UNCONFIRMED = 3;
  private static final int UNFINISHED = 4;

  private final int code;

  private CommandFailure(String message, int code) {
    super(message);
    this.code = code;
  }

  static CommandFailure unconfirmed(String message) {
    return new CommandFailure(message, UNCONFIRMED);
  }

  /** Says that the work was asked for and stays so, but that the command did not see its end. */
  public static CommandFailure unfinished(String message) {
    return new CommandFailure(message, UNFINISHED);
  }

  int code() {
    return code;
  }
}
