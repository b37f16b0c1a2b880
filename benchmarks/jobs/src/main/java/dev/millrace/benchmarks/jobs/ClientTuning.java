package dev.millrace.benchmarks.jobs;

import java.util.Map;

/** The Kafka client settings of every engine. */
public final class ClientTuning {
  public static final Map<String, Object> CONSUMER =
      Map.of(
          "auto.offset.reset",
          "earliest",
          "max.poll.records",
          2_000,
          "fetch.max.wait.ms",
          100,
          "receive.buffer.bytes",
          1 << 20);

  public static final Map<String, Object> PRODUCER =
      Map.of(
          "compression.type",
          "lz4",
          "linger.ms",
          20,
          "batch.size",
          256 << 10,
          "retry.backoff.ms",
          10);

  private ClientTuning() {}
}
