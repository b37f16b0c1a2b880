package dev.millrace.internal.io;

import java.util.List;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.common.TopicPartition;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/** A native read of whole topics. Shared by all threads. */
public interface TopicRead {
  List<String> topics();

  /** The collections that the read fills, in the order that {@link Outputs} numbers them. */
  List<PCollection<?>> outputs();

  /** The time of the first record to take, as this version of the pipeline gives it. */
  default @Nullable Instant startTime() {
    return null;
  }

  /**
   * Makes the reader of one partition.
   *
   * @param watermark the partition's watermark at the last commit, if it ever had one
   */
  PartitionReader open(TopicPartition partition, @Nullable Instant watermark);
}
