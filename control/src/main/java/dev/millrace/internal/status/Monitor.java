package dev.millrace.internal.status;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.internal.query.StateQueries;
import dev.millrace.internal.status.StatusServer.Reply;
import dev.millrace.internal.status.StatusServer.Route;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes an instance's metrics in JMX and, if the options ask for one, runs its status server.
 * It is opened before anything is changed in the cluster, and outlives restarts of Kafka Streams.
 */
public final class Monitor implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);
  private static final ObjectMapper JSON = new ObjectMapper();

  private final String application;
  private final String instance;
  private final StateQueries queries;
  private final Trends trends = new Trends();
  private final @Nullable StatusServer server;
  private final JmxBeans beans;
  private final ScheduledExecutorService sampler;
  private final List<WorkProgress> work = new CopyOnWriteArrayList<>();
  private volatile @Nullable StatusSource source;

  /**
   * Starts to sample the metrics, and starts the status server.
   *
   * @throws IllegalStateException if the port is taken
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The sampler runs until the monitor is closed.
  public Monitor(String application, StatusOptions options) {
    InetSocketAddress address = options.address().orElse(null);
    URI advertised = options.advertisedAddress().orElse(null);
    this.application = application;
    ThreadFactory threads =
        job -> {
          Thread thread = new Thread(job, application + "-millrace-status");
          thread.setDaemon(true);
          return thread;
        };

    String process = ManagementFactory.getRuntimeMXBean().getName();
    if (address == null) {
      server = null;
    } else {
      server = new StatusServer(address, advertised == null ? null : advertised.getHost(), threads);
      if (advertised != null) {
        int port = advertised.getPort() < 0 ? server.port() : advertised.getPort();
        process = ProcessHandle.current().pid() + "@" + advertised.getHost() + ":" + port;
      }
      LOG.info(
          "The status page is at http://{}/",
          Utils.formatAddress(address.getHostString(), server.port()));
    }
    instance = process + "#" + UUID.randomUUID().toString().substring(0, 4);
    queries = new StateQueries(instance, options.queryable());
    if (server != null) {
      Map<String, Route> routes = new HashMap<>(routes());
      routes.putAll(new QueryRoutes(queries).all());
      server.start(routes);
    }
    beans = new JmxBeans(application, instance);
    sample();
    sampler = Executors.newSingleThreadScheduledExecutor(threads);
    sampler.scheduleWithFixedDelay(this::sample, 1, 1, TimeUnit.SECONDS);
  }

  /**
   * Returns {@code PID@HOST#RANDOM}, with a port after the host if the instance answers queries.
   * The random part is needed because a JVM can run several instances, and containers repeat
   * process ids.
   */
  public String instanceName() {
    return instance;
  }

  /** Shows this source from now on, in place of what ran before. */
  public void watch(StatusSource next) {
    source = next;
    queries.watch(next.host(), next.committed());
  }

  /**
   * Shows a long piece of work until the result is closed.
   *
   * @param what words for people, such as "Rescaling from 3 to 7 partitions"
   * @param unit what is counted, in the plural
   */
  public WorkProgress begin(String what, String unit) {
    WorkProgress next = new WorkProgress(what, unit, Monitor::millis);
    work.add(next);
    return next;
  }

  /** Returns how far each piece of work is that has begun and not ended. */
  public List<WorkProgress.Report> work() {
    work.removeIf(WorkProgress::isClosed);
    return work.stream().map(WorkProgress::report).toList();
  }

  private static long millis() {
    return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
  }

  /** Returns what is wrong now, in sentences for people. */
  public List<String> problems() {
    return trends.problems().stream()
        .map(problem -> problem.what() + " " + problem.advice())
        .toList();
  }

  /** Returns the metrics that JMX shows, which are at most a second old. */
  public Map<MetricName, ? extends Metric> metrics() {
    return beans.metrics();
  }

  public StateQueries queries() {
    return queries;
  }

  private Map<String, Route> routes() {
    return Map.of(
        "/", request -> file("index.html", "text/html"),
        "/page.css", request -> file("page.css", "text/css"),
        "/page.js", request -> file("page.js", "text/javascript"),
        "/graph.js", request -> file("graph.js", "text/javascript"),
        "/summary.js", request -> file("summary.js", "text/javascript"),
        "/text.js", request -> file("text.js", "text/javascript"),
        "/health", request -> health(),
        "/ready", request -> Reply.text(isReady() ? 200 : 503, state()),
        "/status.json",
            request ->
                new Reply(
                    200,
                    "application/json",
                    JSON.writeValueAsBytes(
                        Status.of(application, instance, state(), source, trends, work()))),
        "/metrics",
            request ->
                new Reply(
                    200,
                    PrometheusText.CONTENT_TYPE,
                    PrometheusText.of(application, metricValues())));
  }

  private static Reply file(String name, String type) throws IOException {
    try (InputStream in = requireNonNull(Monitor.class.getResourceAsStream(name), name)) {
      return new Reply(200, type + "; charset=utf-8", in.readAllBytes());
    }
  }

  private Reply health() {
    return Reply.text(hasFailed() ? 503 : 200, state());
  }

  /** Returns whether a step has failed. */
  public boolean hasFailed() {
    StatusSource now = source;
    return now != null && now.host().failure().isPresent();
  }

  /** Returns whether the instance is at work. */
  public boolean isReady() {
    StatusSource now = source;
    return now != null && !hasFailed() && now.ready().getAsBoolean();
  }

  private String state() {
    StatusSource now = source;
    if (now == null) {
      return "STARTING";
    } else if (hasFailed()) {
      return "FAILED";
    } else if (!isReady()) {
      return "WAITING";
    }
    return now.host().application().isDraining() ? "DRAINING" : "RUNNING";
  }

  private List<MetricValue> metricValues() {
    StatusSource now = source;
    List<MetricValue> values =
        new ArrayList<>(now == null ? MetricValue.atRest(null) : MetricValue.of(now));
    values.add(new MetricValue(MetricDefinition.PROBLEMS, Map.of(), trends.problems().size()));
    return values;
  }

  private void sample() {
    try {
      if (server != null) {
        server.endOverdueRequests();
      }
      StatusSource now = source;
      trends.sample(
          now == null ? null : now.reports(),
          millis(),
          System.currentTimeMillis(),
          conditions -> InstanceDiagnosis.of(now, work(), conditions));
      beans.show(metricValues());
    } catch (RuntimeException e) {
      LOG.warn("Could not read the metrics.", e);
    }
  }

  @Override
  public void close() {
    sampler.shutdown();
    queries.close();
    beans.close(MetricValue.atRest(source));
    if (server != null) {
      server.close();
    }
  }
}
