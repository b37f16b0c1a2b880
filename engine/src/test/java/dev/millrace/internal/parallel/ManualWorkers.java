package dev.millrace.internal.parallel;

import dev.millrace.internal.task.Workers;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/** Workers whose calls and back-offs end when a test says so, on the test's thread. */
final class ManualWorkers implements Workers {
  final List<BooleanSupplier> running = new ArrayList<>();
  final List<Long> backOffMillis = new ArrayList<>();
  private final List<Runnable> backingOff = new ArrayList<>();

  /** If a test sets this, calls run on it by themselves. */
  ExecutorService threads;

  @Override
  public Future<?> start(String step, BooleanSupplier call) {
    if (threads != null) {
      return threads.submit(
          () -> {
            while (call.getAsBoolean()) {
              Thread.onSpinWait();
            }
          });
    }
    running.add(call);
    return new CompletableFuture<Void>();
  }

  @Override
  public void afterBackOff(long millis, Runnable action) {
    backOffMillis.add(millis);
    backingOff.add(action);
  }

  /** Ends the call that is at this place, by age, among those that run. */
  void endCall(int index) {
    BooleanSupplier worker = running.remove(index);
    if (worker.getAsBoolean()) {
      running.add(worker);
    }
  }

  void endBackOffs() {
    backingOff.forEach(Runnable::run);
    backingOff.clear();
  }
}
