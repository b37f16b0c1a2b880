package dev.millrace.internal.query;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.host.Host;
import dev.millrace.internal.inspect.EncodedKeyState;
import dev.millrace.internal.inspect.KeyedStep;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.runtime.LocalQueries;
import dev.millrace.internal.runtime.LongCall;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.query.KeyState;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Answers queries on keyed state for one instance. It asks the key's task if that is here, and
 * otherwise the instance that last committed for the task. While the task moves, it tries again.
 */
public final class StateQueries {
  public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(5);

  /** An owner that has frozen is given up after this long, in case its task has moved since. */
  private static final Duration LONGEST_ATTEMPT = Duration.ofSeconds(5);

  private static final Duration PAUSE = Duration.ofMillis(50);
  private static final String ALL = "*";

  private record Running(
      Host host, Supplier<List<TaskProgress>> committed, Map<String, KeyedStep> steps) {}

  private final String instance;
  private final List<String> queryable;
  private final @Nullable OwnerClient owners;
  private volatile @Nullable Running running;
  private volatile boolean closed;

  /** Makes the queries of the named instance, for the steps that {@code --queryable} lists. */
  public StateQueries(String instance, List<String> queryable) {
    this.instance = instance;
    this.queryable = queryable;
    this.owners = queryable.isEmpty() ? null : new OwnerClient();
  }

  /**
   * Checks that {@code --queryable} fits the plan.
   *
   * @throws IllegalArgumentException if it names a step that cannot be queried
   */
  public static void check(Plan plan, List<String> queryable) {
    try {
      steps(plan, queryable, ValueCoders.UNCHANGED);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("--queryable: " + e.getMessage(), e);
    }
  }

  private static Map<String, KeyedStep> steps(
      Plan plan, List<String> queryable, ValueCoders coders) {
    Map<String, KeyedStep> steps = new TreeMap<>();
    for (String name : queryable) {
      List<Stage> stages =
          name.equals(ALL)
              ? plan.stages().stream().filter(KeyedStep::isKeyed).toList()
              : List.of(KeyedStep.find(plan, name));
      for (Stage stage : stages) {
        try {
          steps.put(stage.name(), new KeyedStep(stage, coders));
        } catch (UnsupportedOperationException e) {
          throw new IllegalArgumentException(
              "'%s' has state with a CombineFnWithContext, which a query cannot call. Leave it out."
                  .formatted(stage.name()),
              e);
        }
      }
    }
    return steps;
  }

  /** Serves this host from now on, in place of what ran before. */
  public void watch(Host host, Supplier<List<TaskProgress>> committed) {
    running =
        new Running(
            host,
            committed,
            steps(host.application().plan(), queryable, host.application().coders()));
  }

  public boolean isOn() {
    return owners != null;
  }

  /** Returns the steps that can be queried. */
  public Collection<KeyedStep> steps() {
    return running().steps().values();
  }

  /**
   * Returns the step that a user means by a name.
   *
   * @throws IllegalArgumentException if there is none, or {@code --queryable} does not list it
   */
  public KeyedStep step(String name) {
    Running now = running();
    Stage stage = KeyedStep.find(now.host().application().plan(), name);
    KeyedStep step = now.steps().get(stage.name());
    if (step == null) {
      throw new IllegalArgumentException(
          "Queries on '%s' are off. Add it to --queryable, on every instance.".formatted(name));
    }
    return step;
  }

  /** Calls {@link #query(KeyedStep, byte[], Duration)} with the user's own name and key. */
  public KeyState query(String name, @Nullable Object key, Duration timeout) {
    KeyedStep step = step(name);
    return query(step, step.encodeKey(key), timeout);
  }

  /**
   * Returns a key's committed state, from whichever instance has it.
   *
   * @throws UnavailableException if there is no answer in time
   */
  public KeyState query(KeyedStep step, byte[] key, Duration timeout) {
    if (timeout.toMillis() < 1) {
      throw new IllegalArgumentException("A query's timeout must be at least 1 ms.");
    }
    long start = System.nanoTime();
    for (Duration left = timeout; ; ) {
      Running now = running();
      try {
        return step.decode(
            attempt(now, step, key, Collections.min(List.of(left, LONGEST_ATTEMPT))));
      } catch (UnavailableException e) {
        left = timeout.minusNanos(System.nanoTime() - start).minus(PAUSE);
        // A last attempt that has no time would only hide the reason for the earlier ones.
        if (left.compareTo(PAUSE) < 0 || Thread.currentThread().isInterrupted()) {
          throw new UnavailableException(
              "Task %d of '%s' gave no answer within %d ms. %s"
                  .formatted(
                      partition(now, step, key),
                      step.stage().name(),
                      timeout.toMillis(),
                      e.getMessage()));
        }
        LockSupport.parkNanos(PAUSE.toNanos());
      }
    }
  }

  private EncodedKeyState attempt(Running now, KeyedStep step, byte[] key, Duration patience) {
    Optional<EncodedKeyState> here = askHere(now, step, key, patience);
    if (here.isPresent()) {
      return here.get();
    }
    int partition = partition(now, step, key);
    String owner =
        now.committed().get().stream()
            .filter(task -> task.partition() == partition && task.stage().equals(step.stage().id()))
            .map(TaskProgress::instance)
            .filter(name -> !name.isEmpty() && !name.equals(instance))
            .findAny()
            .orElseThrow(StateQueries::notRunning);
    return requireNonNull(owners).ask(owner, step.stage(), key, patience);
  }

  /**
   * Answers another instance, and never asks a third.
   *
   * @param addressee the instance for which the question is meant
   */
  public EncodedKeyState answer(String addressee, String name, byte[] key, Duration patience) {
    if (!addressee.equals(instance)) {
      throw new UnavailableException(
          "This address now leads to another instance. Either that one has stopped, or its"
              + " --statusHost cannot be reached from other machines.");
    }
    return askHere(running(), step(name), key, Collections.min(List.of(patience, LONGEST_ATTEMPT)))
        .orElseThrow(StateQueries::notRunning);
  }

  /** Returns nothing if the key's task is not here. */
  private static Optional<EncodedKeyState> askHere(
      Running now, KeyedStep step, byte[] key, Duration patience) {
    Future<Optional<EncodedKeyState>> answer =
        new LocalQueries(now.host().application()).ask(step, key).orElse(null);
    if (answer == null) {
      return Optional.empty();
    }
    try {
      return Optional.of(
          answer
              .get(patience.toMillis(), TimeUnit.MILLISECONDS)
              .orElseThrow(
                  () -> new UnavailableException("It is moving, or has too many queries.")));
    } catch (TimeoutException e) {
      throw new UnavailableException(whyNoCommit(now.host(), step.stage()));
    } catch (InterruptedException e) {
      throw UnavailableException.interrupted();
    } catch (ExecutionException e) {
      throw new IllegalStateException(
          "The state of '%s' could not be read: %s".formatted(step.stage().name(), e.getCause()),
          e);
    } finally {
      answer.cancel(false);
    }
  }

  private static String whyNoCommit(Host host, Stage stage) {
    return host.longCalls().stream()
        .filter(call -> stage.steps().stream().anyMatch(step -> step.name().equals(call.step())))
        .max(Comparator.comparing(LongCall::running))
        .map(
            call ->
                "A call of '%s' has run for %d s there."
                    .formatted(call.step(), call.running().toSeconds()))
        .orElse("It has not committed in that time: it is busy, or waits for Kafka. Try again.");
  }

  private static UnavailableException notRunning() {
    return new UnavailableException("It is moving, or its state is being restored. Try again.");
  }

  private static int partition(Running now, KeyedStep step, byte[] key) {
    return step.partition(key, now.host().application().layout());
  }

  private Running running() {
    Running now = running;
    if (closed || now == null) {
      throw new UnavailableException(
          closed ? "This instance has ended." : "This instance is still starting.");
    }
    return now;
  }

  public void close() {
    closed = true;
  }
}
