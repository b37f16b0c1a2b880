package dev.millrace.internal.start;

import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.InternalTopics;
import dev.millrace.internal.control.Compatibility;
import dev.millrace.internal.control.ControlReader;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.ControlTopic;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.kafka.ReadRanges;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.common.IsolationLevel;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reaches an {@link Agreement}: reads the manifest, proposes the next revision if that does not
 * fit, and reads again, since another instance's proposal may have come first.
 */
final class Negotiation implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Negotiation.class);
  private static final int LEAST_DEFAULT_SHUFFLE_PARTITIONS = 4;

  private final PlannedApplication application;
  private final @Nullable Manifest running;
  private final Cluster cluster;
  private final ControlTopic control;
  private final Plan plan;
  private final InternalTopics topics;
  private @Nullable ControlReader reader;

  /** Takes the manifest that this instance ran under, if it is restarting. */
  Negotiation(PlannedApplication application, @Nullable Manifest running) {
    this.application = application;
    this.running = running;
    this.cluster = application.cluster();
    this.control = application.control();
    this.plan = application.plan();
    this.topics = InternalTopics.of(application.streamsSettings());
  }

  Agreement run() {
    while (true) {
      ControlState state = read();
      Manifest stored = state.manifest().orElse(null);
      requireNotReplaced(stored);
      if (stored == null) {
        proposeFirst();
        continue;
      }
      Compatibility.Verdict verdict = Compatibility.check(application.id(), stored, plan);
      requireSameShufflePartitions(stored);
      Layout layout = stored.layout(application.id());
      if (verdict == Compatibility.Verdict.SAME && finished(state, layout)) {
        return new Agreement(stored, state.draining(), true);
      }
      Manifest wanted = next(stored);
      requireUsedTopics(state, wanted.layout(application.id()));
      if (wanted.saysTheSameAs(stored)) {
        Preflight.outputs(plan, cluster, application.clientSettings().producer());
        cluster.ensure(layout.internalTopics(plan).stream().map(topics::of).toList());
        LocalState.of(application.id(), application.streamsSettings()).claim(stored.incarnation());
        return new Agreement(stored, state.draining(), false);
      }
      if (verdict == Compatibility.Verdict.SAME && wanted.reads().equals(stored.reads())) {
        LOG.info(
            "The inputs have grown from {} to {}.",
            stored.inputPartitions(),
            wanted.inputPartitions());
        control.propose(wanted);
      } else {
        Preflight.outputs(plan, cluster, application.clientSettings().producer());
        if (isAlone(
            stored, "A pipeline with another plan, or other offsets to read, cannot start")) {
          control.propose(wanted);
        }
      }
    }
  }

  private ControlState read() {
    if (reader == null) {
      if (cluster.describe(List.of(control.partition().topic())).isEmpty()) {
        return new ControlState();
      }
      reader = control.open(IsolationLevel.READ_UNCOMMITTED);
    }
    return reader.readTo(cluster.end(control.partition()), Cluster.PATIENCE);
  }

  /** What was read uncommitted may yet be aborted, so it is only a reason to look. */
  private boolean finished(ControlState uncommitted, Layout layout) {
    if (!uncommitted.done(plan, layout)) {
      return false;
    }
    try (ControlReader committed = control.open(IsolationLevel.READ_COMMITTED)) {
      return committed
          .readTo(
              cluster.end(control.partition()),
              application.transactionTimeout().plus(Cluster.PATIENCE))
          .done(plan, layout);
    }
  }

  private void proposeFirst() {
    Map<String, Integer> inputs = Preflight.inputs(plan, cluster);
    Preflight.outputs(plan, cluster, application.clientSettings().producer());
    Preflight.coordinators(cluster);
    if (!isAlone(null, "The first start of a pipeline cannot take over a consumer group")) {
      return;
    }
    Integer chosen = application.options().getShufflePartitions();
    int shufflePartitions =
        chosen != null
            ? chosen
            : inputs.values().stream().reduce(LEAST_DEFAULT_SHUFFLE_PARTITIONS, Math::max);
    Layout layout = new Layout(application.id(), UUID.randomUUID(), shufflePartitions, inputs);
    Manifest first = Manifest.of(1, plan, layout, resolve(ReadRanges.NONE));
    // Topics follow the manifest, so any that were there before it was looked for are not ours.
    Set<String> leftovers = cluster.describe(first.topics()).keySet();
    if (leftovers.isEmpty()) {
      cluster.ensure(List.of(topics.control(application.id())));
      control.propose(first);
    } else if (read().manifest().isEmpty()) {
      throw new IllegalStateException(
          ("The control topic of %s is gone, but its topics %s are left. Delete them and its"
                  + " consumer group to start afresh, or choose another --applicationId.")
              .formatted(application, leftovers));
    }
  }

  private Manifest next(Manifest stored) {
    Map<String, Integer> inputs = Preflight.inputs(plan, cluster);
    ReadRanges reads = resolve(stored.reads());
    inputs.forEach(
        (topic, count) -> {
          int before = stored.inputPartitions().getOrDefault(topic, 0);
          if (count < before) {
            throw new IllegalStateException(
                "Input topic '%s' had %d partitions and now has %d. Give it at least as many again."
                    .formatted(topic, before, count));
          }
        });
    Layout layout =
        new Layout(application.id(), stored.incarnation(), stored.shufflePartitions(), inputs);
    return Manifest.of(stored.revision() + 1, plan, layout, reads);
  }

  private ReadRanges resolve(ReadRanges before) {
    return before.resolve(
        application.bindings(), application.clientSettings(), application.options());
  }

  /** Returns false if the manifest changed meanwhile, which may be why there are members. */
  private boolean isAlone(@Nullable Manifest stored, String refusal) {
    return new Members(
            cluster,
            application.id(),
            StreamsSettings.sessionTimeout(application.streamsSettings()))
        .awaitNone(() -> !Objects.equals(read().manifest().orElse(null), stored), refusal);
  }

  private void requireNotReplaced(@Nullable Manifest stored) {
    if (running == null) {
      return;
    }
    if (stored == null || !stored.incarnation().equals(running.incarnation())) {
      throw new IllegalStateException(
          "This instance has stopped, because " + application + " was reset while it ran.");
    }
    if (!stored.stages().equals(running.stages())) {
      throw new IllegalStateException(
          "This instance has stopped, because another pipeline has taken over "
              + application
              + ".");
    }
  }

  private void requireSameShufflePartitions(Manifest stored) {
    Integer chosen = application.options().getShufflePartitions();
    if (chosen != null && chosen != stored.shufflePartitions()) {
      throw new IllegalStateException(
          ("--shufflePartitions is %d, but %s was first started with %d, and its keys lie"
                  + " accordingly. Leave the option out, or start afresh after dev.millrace.Reset.")
              .formatted(chosen, application, stored.shufflePartitions()));
    }
  }

  /** Making such a topic again would lose its state or its elements in silence. */
  private void requireUsedTopics(ControlState state, Layout layout) {
    Set<String> ran =
        state.progress().stream().map(TaskProgress::stage).collect(Collectors.toSet());
    Set<String> missing = new TreeSet<>();
    for (Stage stage : plan.stages()) {
      if (ran.contains(stage.id())) {
        layout.internalTopics(new Plan(List.of(stage))).forEach(topic -> missing.add(topic.name()));
      }
    }
    missing.removeAll(cluster.describe(missing).keySet());
    if (!missing.isEmpty()) {
      throw new IllegalStateException(
          ("The topics %s of %s are gone, perhaps through a reset that did not finish. Run"
                  + " dev.millrace.Reset to start afresh.")
              .formatted(missing, application));
    }
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
  }
}
