package dev.millrace.internal.task;

import com.github.benmanes.caffeine.cache.Cache;
import dev.millrace.internal.flow.FlowBoard;
import dev.millrace.internal.io.InputOffsets;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.viewstore.ViewStore;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.beam.sdk.options.PipelineOptions;
import org.apache.beam.sdk.testing.TestStream;

/** The settings and services that all tasks of an instance share. It is thread-safe. */
public interface Application {
  Plan plan();

  Layout layout();

  /** Returns the name by which people tell this instance from the others. */
  String instanceName();

  PipelineOptions options();

  TaskClock clock();

  ValueCoders coders();

  InputOffsets offsets();

  long maxElementBytes();

  /** Returns how many bytes one operator may keep on the heap until its bundle ends. */
  long bufferBytes();

  /** Returns this instance's copy of the views. It may be called only if the plan has views. */
  ViewStore views();

  /** Returns the cache for decoded parts of views. */
  Cache<Object, Weighed> viewCache();

  /**
   * Returns the executor on which Beam asks a splittable DoFn for a checkpoint while a call is
   * running.
   */
  ScheduledExecutorService scheduler();

  Workers workers();

  FlowBoard flow();

  /** Returns all events that a test has so far released for a TestStream. */
  List<TestStream.Event<?>> script(String step);

  void fail(StepFailure failure);

  /** A value, and about how many bytes of heap it takes. */
  record Weighed(Object value, int bytes) {}
}
