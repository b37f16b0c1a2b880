package dev.millrace.micrometer;

import dev.millrace.MillraceResult;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.kafka.KafkaClientMetrics;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Shows an instance's metrics in any Micrometer registry: Millrace's own, the pipeline's Beam
 * metrics, and those of Kafka Streams and its clients.
 *
 * <pre>{@code
 * new MillraceMetrics(result).bindTo(registry);
 * }</pre>
 *
 * <p>Every meter has the tag {@code application}. Meters come and go with the instance's tasks.
 * When the instance ends, its totals and the Beam metrics keep their last values until {@link
 * #close}, and the other meters are removed.
 */
public final class MillraceMetrics implements MeterBinder, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(MillraceMetrics.class);

  private final MillraceResult result;
  private final Tags tags;
  private final List<RunnerMeters> runnerMeters = new ArrayList<>();
  private final List<KafkaClientMetrics> kafkaMeters = new ArrayList<>();
  private final ScheduledExecutorService refresher =
      Executors.newSingleThreadScheduledExecutor(new NamedThreadFactory("millrace-micrometer"));
  private boolean closed;

  /** Makes a binder for the instance that {@code Pipeline.run()} has returned. */
  public MillraceMetrics(MillraceResult result) {
    this(result, Tags.empty());
  }

  /** Makes a binder that gives every meter these tags too. */
  public MillraceMetrics(MillraceResult result, Iterable<Tag> tags) {
    this.result = result;
    this.tags = RunnerMeters.applicationTag(result.runnerMetrics()).and(tags);
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the instance ends.
  public synchronized void bindTo(MeterRegistry registry) {
    if (closed) {
      throw new IllegalStateException("This MillraceMetrics is closed. Make a new one.");
    }
    runnerMeters.add(new RunnerMeters(registry, tags));
    if (!result.getState().isTerminal()) {
      KafkaClientMetrics kafka = new KafkaClientMetrics(new MetricsOnly(result), tags);
      kafkaMeters.add(kafka);
      kafka.bindTo(registry);
      if (runnerMeters.size() == 1) {
        refresher.scheduleWithFixedDelay(this::refreshOrLog, 1, 1, TimeUnit.SECONDS);
      }
    }
    refresh();
  }

  private void refreshOrLog() {
    try {
      refresh();
    } catch (RuntimeException e) {
      LOG.warn("Could not bring the meters up to date.", e);
    }
  }

  private synchronized void refresh() {
    // The state is read first, so that the metrics of an instance that has ended are its last.
    boolean ended = result.getState().isTerminal();
    runnerMeters.forEach(meters -> meters.show(result.runnerMetrics()));
    if (ended) {
      stop();
    }
  }

  private void stop() {
    refresher.shutdown();
    kafkaMeters.forEach(KafkaClientMetrics::close);
    kafkaMeters.clear();
  }

  /** Removes the meters from every registry. The pipeline goes on. */
  @Override
  public synchronized void close() {
    closed = true;
    stop();
    runnerMeters.forEach(meters -> meters.show(Map.of()));
    runnerMeters.clear();
  }

  /**
   * Micrometer's binder gives Kafka's metrics the names that dashboards know. It takes them only
   * from one client, whereas Millrace replaces its clients after a fault.
   */
  private static final class MetricsOnly extends MockConsumer<Void, Void> {
    private final MillraceResult result;

    MetricsOnly(MillraceResult result) {
      super("none");
      this.result = result;
    }

    @Override
    public synchronized Map<MetricName, ? extends Metric> metrics() {
      return result.kafkaMetrics();
    }
  }
}
