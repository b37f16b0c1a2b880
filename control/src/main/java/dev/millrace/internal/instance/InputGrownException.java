package dev.millrace.internal.instance;

/**
 * Stops a stream thread that has been given a partition which its manifest does not know. It counts
 * as transient, since the broker that the restart asks may not have heard of the partition yet.
 */
final class InputGrownException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  InputGrownException(String topic) {
    super(
        "Input topic '%s' has gained partitions. A new start of this instance takes them in."
            .formatted(topic));
  }
}
