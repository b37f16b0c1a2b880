package dev.millrace.internal.runtime;

import dev.millrace.internal.task.StepFailure;
import java.time.Duration;

/**
 * Notices output that is too much to send before its transaction times out, which Kafka Streams
 * would otherwise retry for ever. It is blamed only once that transaction has in fact been lost.
 */
final class SendWatch {
  /** A block that takes longer has waited for a broker, or for a process that was frozen. */
  private static final long LONGEST_BLOCK_MILLIS = 250;

  private final InstanceContext instance;
  private long lastMillis;
  private long spentMillis;

  SendWatch(InstanceContext instance) {
    this.instance = instance;
  }

  void begin() {
    lastMillis = instance.clock().millis();
  }

  void sentBlock() {
    long now = instance.clock().millis();
    spentMillis += Math.min(now - lastMillis, LONGEST_BLOCK_MILLIS);
    lastMillis = now;
  }

  void committed() {
    spentMillis = 0;
  }

  void aborted(String step) {
    Duration timeout = instance.settings().transactionTimeout();
    if (spentMillis > timeout.toMillis() * 2 / 3) {
      String message =
          ("The output for one element, group or timer could not be sent within the transaction"
                  + " timeout of %d s. Split that work up, or raise --transactionTimeoutSeconds.")
              .formatted(timeout.toSeconds());
      instance.fail(new StepFailure(step, new IllegalStateException(message)));
    }
  }
}
