package dev.millrace.internal.kafka;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Waits for an admin client, briefly enough that a start fails within half a minute. */
final class Answers {
  static final int PATIENCE_SECONDS = 20;

  private Answers() {}

  /** Returns the answer. The cause of a failure is the client's own exception. */
  static <T> T await(Future<T> answer, String task) {
    try {
      return answer.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      throw new IllegalStateException(
          "Millrace could not " + task + ": " + cause.getMessage(), cause);
    } catch (TimeoutException e) {
      throw new IllegalStateException(
          "Millrace could not " + task + ": no answer in " + PATIENCE_SECONDS + " s.", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while waiting to " + task, e);
    }
  }
}
