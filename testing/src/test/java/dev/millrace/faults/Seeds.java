package dev.millrace.faults;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Runs seeds of the harness. {@code -Dfaults.first}, {@code .last} and {@code .together} choose.
 */
final class Seeds {
  private Seeds() {}

  /** Runs the seeds from 1 to the last, several at a time, and returns those that failed. */
  static List<Integer> failing(Rig rig, int last, Function<Random, List<Fault>> faults)
      throws InterruptedException, ExecutionException {
    ExecutorService runs = Executors.newFixedThreadPool(Integer.getInteger("faults.together", 4));
    try {
      Map<Integer, Future<Boolean>> results = new TreeMap<>();
      IntStream.rangeClosed(
              Integer.getInteger("faults.first", 1), Integer.getInteger("faults.last", last))
          .boxed()
          // Seeds that run at the same time can share a fault of the cluster if it is of one kind.
          .sorted(Comparator.comparing(seed -> kindOfClusterFault(seed, faults)))
          .forEach(seed -> results.put(seed, runs.submit(() -> passes(rig, seed, faults))));
      List<Integer> failed = new ArrayList<>();
      for (Map.Entry<Integer, Future<Boolean>> result : results.entrySet()) {
        if (!result.getValue().get()) {
          failed.add(result.getKey());
        }
      }
      return failed;
    } finally {
      runs.shutdownNow();
    }
  }

  private static int kindOfClusterFault(int seed, Function<Random, List<Fault>> faults) {
    return faults.apply(FaultRun.randomOf(seed)).stream()
        .mapToInt(Fault.OF_A_CLUSTER::indexOf)
        .max()
        .orElse(-1);
  }

  static boolean passes(Rig rig, int seed, Function<Random, List<Fault>> faults)
      throws IOException, InterruptedException {
    try (FaultRun run = new FaultRun(rig, seed, faults, Sabotage.NONE)) {
      try {
        System.out.println("Seed " + seed + " passed: " + run.run());
        return true;
      } catch (AssertionError | RuntimeException e) {
        System.out.println(
            "Seed " + seed + " FAILED: " + run + ": " + e + "; see " + rig.directory());
        Files.writeString(rig.directory().resolve("seed" + seed + ".log"), run.logs());
        return false;
      }
    }
  }
}
