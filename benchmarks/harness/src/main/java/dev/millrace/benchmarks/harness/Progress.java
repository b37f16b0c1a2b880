package dev.millrace.benchmarks.harness;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Samples the output's end offsets and the CPU clocks, which costs far less than reading it. */
final class Progress implements AutoCloseable {
  private static final long PERIOD_MILLIS = 20;

  /** The state of a run at one moment. */
  record Sample(double seconds, long[] ends, double engineCpu, double brokerCpu) {
    long written() {
      return Arrays.stream(ends).sum();
    }

    boolean covers(long[] offsets) {
      return IntStream.range(0, ends.length).allMatch(i -> ends[i] >= offsets[i]);
    }
  }

  private final Deployment deployment;
  private final List<Sample> samples = Collections.synchronizedList(new ArrayList<>());
  private final ExecutorService thread = Executors.newSingleThreadExecutor();
  private final Future<?> sampling;

  /** Starts the clock. */
  Progress(Deployment deployment) throws ExecutionException, InterruptedException {
    this.deployment = deployment;
    sample();
    sampling = thread.submit(this::sampleUntilInterrupted);
  }

  private @Nullable Void sampleUntilInterrupted() throws ExecutionException, InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      Thread.sleep(PERIOD_MILLIS);
      sample();
    }
    return null;
  }

  private void sample() throws ExecutionException, InterruptedException {
    long[] ends = deployment.cluster.endOffsets(deployment.job.outputTopic());
    samples.add(
        new Sample(
            System.nanoTime() / 1e9,
            ends,
            deployment.jvm.cpuSeconds(),
            deployment.cluster.broker.cpuSeconds()));
  }

  Sample first() {
    return samples.get(0);
  }

  /** Waits for, and returns, the earliest sample that passes the test. */
  Sample await(Predicate<Sample> test, Deadline deadline)
      throws ExecutionException, InterruptedException {
    int next = 0;
    while (true) {
      for (; next < samples.size(); next++) {
        if (test.test(samples.get(next))) {
          return samples.get(next);
        }
      }
      deployment.jvm.requireAlive();
      if (sampling.isDone()) {
        sampling.get();
      }
      deadline.check(
          "the output; it got to about "
              + (samples.get(next - 1).written() - first().written())
              + " timed records");
      Thread.sleep(100);
    }
  }

  /** The longest time before {@code last} in which nothing was written. */
  double longestPause(Sample last) {
    double longest = 0;
    Sample moved = first();
    for (Sample sample : List.copyOf(samples)) {
      if (sample.seconds() <= last.seconds() && sample.written() > moved.written()) {
        longest = Math.max(longest, sample.seconds() - moved.seconds());
        moved = sample;
      }
    }
    return longest;
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
