package dev.millrace.faults;

import dev.millrace.testing.Broker;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * The cluster under the harness. It has one fault at a time, which serves all the runs that are
 * waiting for such a one.
 */
abstract class Brokers implements Broker {
  /**
   * A fault that a run waits for.
   *
   * @param begun is completed when the run's next fault may strike
   */
  record Strike(Fault fault, Site site, RandomGenerator random, CompletableFuture<Void> begun) {}

  private final ExecutorService inTurn = Executors.newSingleThreadExecutor();
  private final Queue<Strike> waiting = new ConcurrentLinkedQueue<>();
  private final Queue<Runnable> work = new ConcurrentLinkedQueue<>();
  private final List<Strike> served = new ArrayList<>();
  private volatile @Nullable Throwable failure;

  /** Lets the fault take its course, and returns when the cluster is whole again. */
  abstract void suffer(Strike strike) throws IOException;

  abstract void killAll();

  /**
   * Lets the present fault count for those that wait and that it fits, and returns all it serves.
   */
  final List<Strike> alsoServe(Predicate<Strike> fits) {
    List<Strike> more = waiting.stream().filter(fits).toList();
    waiting.removeAll(more);
    served.addAll(more);
    return List.copyOf(served);
  }

  /** Says that the present fault has begun. */
  final void begin() {
    served.forEach(strike -> strike.begun.complete(null));
  }

  /** Queues a fault. The future completes when it has begun. */
  final CompletableFuture<Void> strike(Fault fault, Site site, long seed) {
    Strike strike = new Strike(fault, site, new SplittableRandom(seed), new CompletableFuture<>());
    waiting.add(strike);
    inTurn.execute(this::sufferNext);
    return strike.begun;
  }

  private void sufferNext() {
    doWork();
    Strike next = waiting.poll();
    if (next == null) {
      return;
    }
    served.add(next);
    try {
      suffer(next);
      begin();
    } catch (IOException | RuntimeException | AssertionError e) {
      failure = e;
      served.forEach(strike -> strike.begun.completeExceptionally(e));
    } finally {
      served.clear();
    }
  }

  private void doWork() {
    for (Runnable next; (next = work.poll()) != null; ) {
      next.run();
    }
  }

  /** Does the harness's own work between two faults, ahead of those that wait. */
  final <T> T whileWhole(Callable<T> job) {
    if (failure != null) {
      throw new AssertionError("The brokers have not come back from a fault.", failure);
    }
    FutureTask<T> task = new FutureTask<>(job);
    work.add(task);
    inTurn.execute(this::doWork);
    try {
      return task.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof AssertionError violation) {
        throw violation;
      }
      throw new CompletionException(e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  @Override
  public final void close() {
    // A fault that is under way would start its broker again.
    waiting.clear();
    try {
      whileWhole(() -> null);
    } finally {
      inTurn.shutdown();
      killAll();
    }
  }
}
