package dev.millrace.benchmarks.streams;

import dev.millrace.benchmarks.jobs.BeamJobs;
import dev.millrace.benchmarks.jobs.Job;

/** Runs a job's Beam pipeline on Millrace, with its default settings. */
public final class MillraceEngine {
  private MillraceEngine() {}

  public static void main(String[] args) {
    Job job = Job.accept(args);
    BeamJobs.run(
        job,
        "--runner=MillraceRunner",
        "--applicationId=" + job.id(),
        "--bootstrapServers=" + job.bootstrapServers(),
        "--stateDir=" + job.directory(),
        "--streamThreads=" + Job.THREADS,
        "--shufflePartitions=" + Job.PARTITIONS);
  }
}
