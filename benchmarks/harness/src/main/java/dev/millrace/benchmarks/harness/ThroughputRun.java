package dev.millrace.benchmarks.harness;

import java.io.IOException;
import java.util.concurrent.ExecutionException;

/** One timed run: warm the engine up, release the backlog, and check what comes out. */
final class ThroughputRun {
  private static final long COMMIT_MILLIS = 1_000;

  /** The figures of a correct run. All but the memory cover only the timed part. */
  record Result(
      double eventsPerSecond,
      double cpuSeconds,
      double brokerCpuSeconds,
      double peakMegabytes,
      double longestPauseSeconds) {}

  private final Cluster cluster;
  private final Settings settings;
  private final boolean profile;

  ThroughputRun(Cluster cluster, Settings settings, boolean profile) {
    this.cluster = cluster;
    this.settings = settings;
    this.profile = profile;
  }

  Result measure(Engine engine, Dataset data, String id)
      throws IOException, ExecutionException, InterruptedException {
    Model model = Model.of(engine, data);
    long warmUpOutputs = model.outputsBefore(data.warmUp());
    long outputs = model.outputsBefore(data.size());
    Profile recording = new Profile(cluster.scratch, settings.out.resolve(id + ".stacks"));
    try (Deployment deployment =
            new Deployment(cluster, settings, engine, data, id, COMMIT_MILLIS);
        Loader warmUp = new Loader(deployment.job, data, "-warm-up");
        Loader timed = new Loader(deployment.job, data, "-timed");
        OutputReader reader = new OutputReader(deployment, model)) {
      // Both come first, so that the engine never shares the machine with a loader.
      warmUp.load(0, data.warmUp());
      timed.load(data.warmUp(), data.size());
      warmUp.release();
      reader.readUntil(warmUpOutputs, settings.deadline(), output -> {});
      if (profile) {
        recording.start(deployment.jvm);
      }
      Result result;
      try (Progress progress = new Progress(deployment)) {
        timed.release();
        Deadline deadline = settings.deadline();
        Progress.Sample first = progress.first();
        // Transaction markers take offsets too, so this can be a few records early.
        progress.await(
            sample -> sample.written() - first.written() >= outputs - warmUpOutputs, deadline);
        if (profile) {
          recording.stop(deployment.jvm);
        }
        reader.readUntil(outputs, deadline, output -> {});
        long[] ends = reader.ends();
        Progress.Sample last = progress.await(sample -> sample.covers(ends), deadline);
        result =
            new Result(
                data.timed() / (last.seconds() - first.seconds()),
                last.engineCpu() - first.engineCpu(),
                last.brokerCpu() - first.brokerCpu(),
                deployment.jvm.peakMegabytes(),
                progress.longestPause(last));
      }
      reader.finish(settings.deadline());
      if (profile) {
        System.out.println(recording.describe());
      }
      return result;
    }
  }
}
