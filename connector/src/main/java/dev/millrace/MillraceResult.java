package dev.millrace;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.instance.Supervisor;
import dev.millrace.internal.query.StateQueries;
import dev.millrace.internal.task.StepException;
import dev.millrace.internal.task.StepFailure;
import dev.millrace.internal.view.ViewQueries;
import dev.millrace.query.KeyState;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.apache.beam.sdk.Pipeline.PipelineExecutionException;
import org.apache.beam.sdk.PipelineResult;
import org.apache.beam.sdk.metrics.MetricResults;
import org.apache.beam.sdk.state.State;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.joda.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Lets the caller watch, query and stop this process's instance of an application.
 *
 * <p>{@code DONE} and {@code DRAINED} hold for the whole application, and are final. {@code
 * CANCELLED} and {@code FAILED} hold for this instance: the others take over its work, and a later
 * start resumes from the last commit.
 */
public final class MillraceResult implements PipelineResult {
  private final Supervisor instance;

  MillraceResult(Supervisor instance) {
    this.instance = instance;
  }

  @Override
  public State getState() {
    return instance.state();
  }

  /**
   * Stops this instance, which commits and leaves the group. The call returns once it has done so.
   */
  @Override
  public State cancel() {
    return instance.cancel();
  }

  /**
   * Ends the whole application: every source stops, and every open window fires. The call returns
   * once the request is stored, which cannot be undone. It does nothing if this instance has ended.
   *
   * @throws IOException if the cluster did not confirm the request
   */
  @Override
  public State drain() throws IOException {
    return instance.drain();
  }

  /**
   * Waits until this instance has ended.
   *
   * @throws PipelineExecutionException if it failed. The cause is the user's own exception, if
   *     there is one, and the message then names the step.
   */
  @Override
  public State waitUntilFinish() {
    return requireNonNull(waitUntilFinish(Duration.ZERO));
  }

  /**
   * Waits like {@link #waitUntilFinish()}, but returns null after the duration, if that is 1 ms or
   * more.
   */
  @Override
  public @Nullable State waitUntilFinish(Duration duration) {
    State state;
    try {
      long millis = duration.getMillis();
      state = millis < 1 ? instance.end().get() : instance.end().get(millis, TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      return null;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("Interrupted while the pipeline was still running", e);
    } catch (ExecutionException e) {
      throw new PipelineExecutionException(e);
    }
    Throwable failure = instance.failure().orElse(null);
    if (failure instanceof StepFailure step) {
      throw new StepException(step);
    } else if (failure != null) {
      throw new PipelineExecutionException(failure);
    }
    return state;
  }

  /** Returns the metrics of what this instance has done since it started. */
  @Override
  public MetricResults metrics() {
    return instance.metrics();
  }

  /**
   * Returns Millrace's own metrics, and the committed values of the Beam metrics, as JMX shows
   * them. They are read once a second. The map is a copy, and later calls may give other entries.
   */
  public Map<MetricName, ? extends Metric> runnerMetrics() {
    return instance.monitor().metrics();
  }

  /**
   * Returns the metrics of Kafka Streams and its clients, as {@code KafkaStreams.metrics()} does.
   * Millrace replaces those clients after some faults, so do not keep the map for long.
   */
  public Map<MetricName, ? extends Metric> kafkaMetrics() {
    return instance.kafkaMetrics();
  }

  /**
   * Returns false once this instance has failed. It stays true through a restore or an outage of
   * Kafka, which a restart would not cure, so it suits a liveness probe.
   */
  public boolean isHealthy() {
    return getState() != State.FAILED && !instance.monitor().hasFailed();
  }

  /** Returns what is wrong now, in sentences for people. The list is empty if all is well. */
  public List<String> problems() {
    return instance.end().isDone()
        ? instance.failure().map(e -> "This instance has failed: " + e.getMessage()).stream()
            .toList()
        : instance.monitor().problems();
  }

  /** Returns whether this instance is at work, and is not joining, restoring or stopping. */
  public boolean isReady() {
    return !instance.end().isDone() && instance.monitor().isReady();
  }

  /**
   * Returns whether a side input can be read for one of its windows. It can if the window has a
   * pane or is known to be empty, and has not been deleted. The answer is false once this instance
   * has ended.
   */
  public boolean isReady(PCollectionView<?> view, BoundedWindow window) {
    return views().map(views -> views.isReady(view, window)).orElse(false);
  }

  /**
   * Reads a side input's current value from this instance's copy, as in {@code query(prices,
   * window, map -> map.get("tea"))}. Any thread may call it.
   *
   * @param window one of the view's own windows
   * @param reader sees one whole pane, and must not keep or change the map, list or iterable
   * @return what the reader returns
   * @throws IllegalStateException if the window is not {@linkplain #isReady ready}, or the instance
   *     is restarting or has ended
   * @throws IllegalArgumentException if the pipeline has no such view, or the view no such window
   */
  public <T, R extends @Nullable Object> R query(
      PCollectionView<T> view, BoundedWindow window, Function<? super T, R> reader) {
    return views()
        .orElseThrow(
            () ->
                new IllegalStateException(
                    "This instance has ended, and its side inputs are closed."))
        .query(view, window, reader);
  }

  /** Calls {@link #query(PCollectionView, BoundedWindow, Function)} for the global window. */
  public <T, R extends @Nullable Object> R query(
      PCollectionView<T> view, Function<? super T, R> reader) {
    return query(view, GlobalWindow.INSTANCE, reader);
  }

  /**
   * Returns what a step has committed for a key: its open windows, or its state cells and timers.
   * It asks the instance that owns the key, and waits for up to 5 s. Any thread but the pipeline's
   * own may call it.
   *
   * @param step the name of a GroupByKey, Combine or stateful ParDo that {@code --queryable} lists,
   *     or of a transform that has only one of those
   * @throws IllegalArgumentException if there is no such step, or the key is of another type
   * @throws IllegalStateException if there is no answer in time, with the reason
   */
  public KeyState queryKey(String step, @Nullable Object key) {
    return instance.monitor().queries().query(step, key, StateQueries.DEFAULT_TIMEOUT);
  }

  /** Calls {@link #queryKey(String, Object)}, and waits for up to this long. */
  public KeyState queryKey(String step, @Nullable Object key, Duration timeout) {
    return instance
        .monitor()
        .queries()
        .query(step, key, java.time.Duration.ofMillis(timeout.getMillis()));
  }

  private Optional<ViewQueries> views() {
    return instance
        .deployment()
        .filter(running -> !instance.end().isDone())
        .map(running -> new ViewQueries(running.host().application()));
  }
}
