package dev.millrace.internal.query;

/** Says why a query has no answer for now. The same query may have one later. */
public final class UnavailableException extends IllegalStateException {
  UnavailableException(String reason) {
    super(reason);
  }

  /** Returns the exception for a thread that was interrupted, and interrupts it again. */
  static UnavailableException interrupted() {
    Thread.currentThread().interrupt();
    return new UnavailableException("The thread was interrupted.");
  }
}
