package dev.millrace.examples.support;

/** A failure that the user can mend. Its message is all that they need to see. */
public final class UserError extends RuntimeException {
  public UserError(String message) {
    super(message);
  }

  public UserError(String message, Throwable cause) {
    super(message, cause);
  }
}
