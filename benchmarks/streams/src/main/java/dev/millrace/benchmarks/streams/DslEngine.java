package dev.millrace.benchmarks.streams;

import dev.millrace.benchmarks.jobs.ClientTuning;
import dev.millrace.benchmarks.jobs.Job;
import dev.millrace.benchmarks.jobs.Workload;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;

/** Runs a job as a hand-written Kafka Streams application. */
public final class DslEngine {
  private DslEngine() {}

  public static void main(String[] args) {
    Job job = Job.accept(args);
    KafkaStreams streams = new KafkaStreams(DslJobs.topology(job), config(job));
    streams.setStateListener(
        (state, previous) -> {
          if (state == KafkaStreams.State.ERROR) {
            Runtime.getRuntime().halt(1);
          }
        });
    streams.start();
  }

  private static StreamsConfig config(Job job) {
    Map<String, Object> config = new HashMap<>();
    ClientTuning.CONSUMER.forEach(
        (name, value) -> config.put(StreamsConfig.consumerPrefix(name), value));
    ClientTuning.PRODUCER.forEach(
        (name, value) -> config.put(StreamsConfig.producerPrefix(name), value));
    config.put(StreamsConfig.APPLICATION_ID_CONFIG, job.id());
    config.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, job.bootstrapServers());
    config.put(StreamsConfig.STATE_DIR_CONFIG, job.directory().toString());
    config.put(StreamsConfig.NUM_STREAM_THREADS_CONFIG, Job.THREADS);
    config.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    config.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, job.commitMillis());
    config.put(StreamsConfig.STATESTORE_CACHE_MAX_BYTES_CONFIG, 128L << 20);
    // Only the table must be read ahead of its stream, so no other task need wait for an input.
    if (job.workload() != Workload.TABLE_JOIN) {
      config.put(StreamsConfig.MAX_TASK_IDLE_MS_CONFIG, StreamsConfig.MAX_TASK_IDLE_MS_DISABLED);
    }
    return new StreamsConfig(config);
  }
}
