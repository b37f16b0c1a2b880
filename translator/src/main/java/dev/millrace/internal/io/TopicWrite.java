package dev.millrace.internal.io;

import java.util.List;
import java.util.Optional;
import org.apache.beam.sdk.values.PCollection;

/** A native write, which is part of the transaction. Shared by all threads. */
public interface TopicWrite {
  PCollection<?> input();

  /** The topic of records that name none, if there is one. */
  Optional<String> topic();

  /** Collections of rejected elements, in the order that {@link Outputs} numbers them. */
  List<PCollection<?>> outputs();

  /** Makes the encoder of one task. */
  RecordEncoder open();
}
