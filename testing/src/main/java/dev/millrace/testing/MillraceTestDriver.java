package dev.millrace.testing;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.KafkaBindings;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.view.ViewQueries;
import dev.millrace.query.KeyState;
import dev.millrace.testing.internal.driver.DriverRun;
import dev.millrace.testing.internal.driver.ManualClock;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.metrics.MetricNameFilter;
import org.apache.beam.sdk.metrics.MetricResults;
import org.apache.beam.sdk.metrics.MetricsFilter;
import org.apache.beam.sdk.testing.PAssert;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.values.PCollectionView;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TestOutputTopic;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Runs a production pipeline, with its KafkaIO steps unchanged, on a TopologyTestDriver. Each call,
 * and each record that is piped in, has had its whole effect when it returns.
 *
 * <p>Time stands still unless the test moves it: the watermarks start at the beginning of time, and
 * processing time at the moment of the start. Every topic has one partition. The driver is not
 * thread-safe.
 */
public final class MillraceTestDriver implements AutoCloseable {
  private final ManualClock clock = new ManualClock(System.currentTimeMillis());
  private final DriverRun run;
  private final int assertions;
  private boolean closed;

  private MillraceTestDriver(Pipeline pipeline, List<String> topics) {
    MillraceOptions options = pipeline.getOptions().as(MillraceOptions.class);
    Plan plan = Plan.of(pipeline, KafkaBindings.offline(pipeline, options, topics));
    assertions = PAssert.countAsserts(pipeline);
    run = new DriverRun(plan, options, clock);
  }

  /**
   * Starts a pipeline, in place of {@code pipeline.run()}. Bounded sources are read, and a
   * TestStream is played, before it returns.
   *
   * @param topics the topics that {@code withTopicPattern} can find; other reads need none
   */
  public static MillraceTestDriver start(Pipeline pipeline, String... topics) {
    MillraceTestDriver started = new MillraceTestDriver(pipeline, List.of(topics));
    try {
      started.run.playScripts(started.clock);
    } catch (RuntimeException e) {
      started.run.close();
      throw e;
    }
    return started;
  }

  /**
   * Returns a handle for feeding a topic.
   *
   * @throws IllegalArgumentException if the pipeline does not read it
   */
  public <K, V> TestInputTopic<K, V> createInputTopic(
      String topic, Serializer<K> keys, Serializer<V> values) {
    return run.driver().createInputTopic(input(topic), keys, values);
  }

  /** Returns a handle for reading what the pipeline has written to a topic. */
  public <K, V> TestOutputTopic<K, V> createOutputTopic(
      String topic, Deserializer<K> keys, Deserializer<V> values) {
    return run.driver().createOutputTopic(topic, keys, values);
  }

  /** Moves the watermark of every input topic. A watermark never moves back. */
  public void advanceWatermark(Instant watermark) {
    run.inputTopics().forEach(topic -> run.setWatermark(topic, watermark));
    run.giveTurns();
  }

  /** Moves the watermark of one input topic. */
  public void advanceWatermark(String topic, Instant watermark) {
    run.setWatermark(input(topic), watermark);
    run.giveTurns();
  }

  /**
   * Moves the time of processing-time timers and triggers. Each fires once that time is past its
   * own.
   */
  public void advanceProcessingTime(Duration duration) {
    if (duration.getMillis() < 0) {
      throw new IllegalArgumentException("Processing time cannot move back, by " + duration + ".");
    }
    clock.advance(duration);
    run.giveTurns();
  }

  /** Ends all input, and returns when every window has fired. An endless source is drained. */
  public void finish() {
    advanceWatermark(BoundedWindow.TIMESTAMP_MAX_VALUE);
    run.host().drain();
    run.runToEnd();
  }

  /** Returns the pipeline's metrics so far. */
  public MetricResults metrics() {
    return run.host().metrics();
  }

  /**
   * Returns whether a view's window is ready, as {@link dev.millrace.MillraceResult#isReady} does.
   */
  public boolean isReady(PCollectionView<?> view, BoundedWindow window) {
    return new ViewQueries(run.host().application()).isReady(view, window);
  }

  /**
   * Applies a function to the value of a view's window, as {@link
   * dev.millrace.MillraceResult#query(PCollectionView, BoundedWindow, Function)} does.
   */
  public <T, R extends @Nullable Object> R query(
      PCollectionView<T> view, BoundedWindow window, Function<? super T, R> reader) {
    return new ViewQueries(run.host().application()).query(view, window, reader);
  }

  /** Calls {@link #query(PCollectionView, BoundedWindow, Function)} for the global window. */
  public <T, R extends @Nullable Object> R query(
      PCollectionView<T> view, Function<? super T, R> reader) {
    return query(view, GlobalWindow.INSTANCE, reader);
  }

  /**
   * Returns a key's state, as {@link dev.millrace.MillraceResult#queryKey(String, Object)} does.
   * Any keyed step can be asked, with or without {@code --queryable}.
   */
  public KeyState queryKey(String step, @Nullable Object key) {
    return run.queryKey(step, key);
  }

  /**
   * Runs assertions of any library. If one fails, or reads from an empty output topic, the error
   * also says what is {@linkplain #heldBack held back}.
   */
  public void expect(Runnable expectation) {
    try {
      expectation.run();
    } catch (AssertionError | NoSuchElementException e) {
      throw new AssertionError(e.getMessage() + "\n\n" + heldBack(), e);
    }
  }

  /**
   * Says which windows and timers have yet to fire, what holds their watermarks, and what was
   * dropped as late. The text is for people, and may change.
   */
  public String heldBack() {
    return run.heldBack();
  }

  private String input(String topic) {
    if (!run.inputTopics().contains(topic)) {
      throw new IllegalArgumentException(
          "The pipeline reads " + run.inputTopics() + ", and not " + topic + ".");
    }
    return topic;
  }

  /**
   * Deletes the pipeline's state. A second call does nothing.
   *
   * @throws AssertionError if a {@link PAssert} has not run, since it would pass unchecked
   */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (run) {
      long unchecked = assertions - passedAssertions();
      if (unchecked > 0 && run.host().failure().isEmpty()) {
        throw new AssertionError(
            "%d of %d PAsserts have not run. Call finish() before close().\n\n%s"
                .formatted(unchecked, assertions, heldBack()));
      }
    }
  }

  private long passedAssertions() {
    MetricsFilter successes =
        MetricsFilter.builder()
            .addNameFilter(MetricNameFilter.named(PAssert.class, PAssert.SUCCESS_COUNTER))
            .build();
    return StreamSupport.stream(
            metrics().queryMetrics(successes).getCounters().spliterator(), false)
        .filter(counter -> counter.getAttempted() > 0)
        .count();
  }
}
