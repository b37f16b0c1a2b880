package dev.millrace.internal.kafka.steps;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.plan.StepNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.io.BoundedReadFromUnboundedSource;
import org.apache.beam.sdk.io.Read;
import org.apache.beam.sdk.io.kafka.KafkaIO;
import org.apache.beam.sdk.runners.TransformHierarchy.Node;
import org.apache.beam.sdk.transforms.PTransform;
import org.apache.beam.sdk.transforms.errorhandling.BadRecordRouter;
import org.apache.beam.sdk.values.PCollection;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Describes one use of {@code KafkaIO.Read} or {@code KafkaIO.WriteRecords} in a pipeline. */
public final class KafkaStep {
  private static final String VALUES_WRITE = KafkaIO.class.getName() + "$KafkaValueWrite";

  private final Node node;
  private final StepNames names;
  private final List<OptionSupport> options;
  private final Map<String, Object> config;
  private final @Nullable FactoryCall factory;

  /** This list has the transforms inside the step, each after its inputs. */
  private final List<Node> parts;

  private KafkaStep(Node node, StepNames names, List<Node> parts) {
    this.node = node;
    this.names = names;
    this.parts = parts;
    this.options = isRead() ? KafkaIoSupport.of(read()) : KafkaIoSupport.of(write());
    this.factory =
        factoryOption().isEmpty()
            ? null
            : isRead() ? FactoryCall.of(read()) : FactoryCall.of(write());
    this.config =
        Objects.requireNonNullElse(factory == null ? null : factory.settings(), declaredConfig());
  }

  /**
   * Finds the pipeline's reads and writes, and calls each one's client factory once.
   *
   * @throws UnsupportedOperationException naming an option that is refused
   */
  public static List<KafkaStep> allOf(Pipeline pipeline) {
    List<Node> nodes = new ArrayList<>();
    pipeline.traverseTopologically(
        new Pipeline.PipelineVisitor.Defaults() {
          @Override
          public CompositeBehavior enterCompositeTransform(Node node) {
            nodes.add(node);
            return CompositeBehavior.ENTER_TRANSFORM;
          }

          @Override
          public void visitPrimitiveTransform(Node node) {
            nodes.add(node);
          }
        });
    StepNames names = new StepNames(pipeline);
    List<KafkaStep> steps = new ArrayList<>();
    for (Node node : nodes) {
      if (node.getTransform() instanceof KafkaIO.Read
          || node.getTransform() instanceof KafkaIO.WriteRecords) {
        KafkaStep step =
            new KafkaStep(node, names, nodes.stream().filter(n -> inside(n, node)).toList());
        for (OptionSupport support : step.options(OptionSupport.Kind.REFUSED)) {
          throw step.refusal(support.option() + " is not supported: " + support.note());
        }
        steps.add(step);
      }
    }
    return steps;
  }

  private static boolean inside(Node node, Node outer) {
    return !node.isRootNode()
        && (outer.equals(node.getEnclosingNode()) || inside(node.getEnclosingNode(), outer));
  }

  public UnsupportedOperationException refusal(String causeAndRemedy) {
    return new UnsupportedOperationException(
        "Millrace cannot run '" + name() + "': " + causeAndRemedy + ".");
  }

  /** Returns the name that the user gave, which is that of KafkaIO's outermost wrapper. */
  public String name() {
    return names.of(outermost());
  }

  /** Returns the name that the plan gives to {@link #bound}. */
  public String boundName() {
    return names.of(bound());
  }

  /** Returns the full name of the {@code Read} or {@code WriteRecords} itself. */
  public String ownName() {
    return node.getFullName();
  }

  public boolean isRead() {
    return node.getTransform() instanceof KafkaIO.Read;
  }

  public KafkaIO.Read<?, ?> read() {
    return (KafkaIO.Read<?, ?>) requireNonNull(node.getTransform());
  }

  public KafkaIO.WriteRecords<?, ?> write() {
    return (KafkaIO.WriteRecords<?, ?>) requireNonNull(node.getTransform());
  }

  /**
   * Returns what a read names, sorted. Each entry is a topic, {@code TOPIC:PARTITION} or {@code
   * /PATTERN/}.
   */
  public List<String> inputs() {
    List<String> inputs =
        new ArrayList<>(Objects.requireNonNullElse(read().getTopics(), List.of()));
    Objects.requireNonNullElse(read().getTopicPartitions(), List.<TopicPartition>of())
        .forEach(each -> inputs.add(each.topic() + ":" + each.partition()));
    if (read().getTopicPattern() != null) {
      inputs.add("/" + read().getTopicPattern() + "/");
    }
    return inputs.stream().distinct().sorted().toList();
  }

  /** Returns the options that the user has set and that have this kind of support. */
  public List<OptionSupport> options(OptionSupport.Kind kind) {
    return options.stream().filter(support -> support.kind() == kind).toList();
  }

  /** Returns the settings that the step hands to its factory. They hold secrets. */
  public Map<String, Object> declaredConfig() {
    return isRead() ? read().getConsumerConfig() : write().getProducerConfig();
  }

  /** Returns all settings of the step's client, as its factory leaves them. They hold secrets. */
  public Map<String, Object> config() {
    return config;
  }

  /** Returns the client settings that differ from KafkaIO's defaults. They can hold secrets. */
  public Map<String, Object> settings() {
    Map<String, Object> defaults =
        isRead() ? KafkaIO.read().getConsumerConfig() : KafkaIO.writeRecords().getProducerConfig();
    Map<String, Object> settings = new TreeMap<>(config);
    settings.entrySet().removeIf(e -> Objects.equals(e.getValue(), defaults.get(e.getKey())));
    return settings;
  }

  /** Returns a read's {@code group.id}, if the user has asked for offsets to be committed to it. */
  public Optional<String> followingGroup() {
    boolean commits =
        read().isCommitOffsetsInFinalizeEnabled()
            || Boolean.parseBoolean(String.valueOf(config.get("enable.auto.commit")).strip());
    return Optional.ofNullable(commits ? config.get("group.id") : null).map(Object::toString);
  }

  /** Returns the option with which the user has given a client factory, if there is one. */
  public Optional<String> factoryOption() {
    String option = isRead() ? "withConsumerFactoryFn" : "withProducerFactoryFn";
    return options.stream().map(OptionSupport::option).filter(option::equals).findFirst();
  }

  /**
   * Returns whether the factory makes a client that the application's cannot stand in for. The
   * step's address may then mean anything.
   */
  public boolean hasOwnClient() {
    return factory != null && factory.settings() == null;
  }

  /**
   * Returns what the client factory threw, if it did.
   *
   * @throws IllegalArgumentException if its login does not parse. The step's own client would fail
   *     in the same way, and show a part of it.
   */
  public Optional<RuntimeException> factoryFailure() {
    RuntimeException failure = factory == null ? null : factory.failure();
    if (failure != null && JaasErrors.caused(failure)) {
      throw new IllegalArgumentException(
          "The client factory of '%s' has failed: %s".formatted(name(), JaasErrors.MESSAGE));
    }
    return Optional.ofNullable(failure);
  }

  /**
   * Returns whether the step has an option with which it is native only where that can be done. It
   * is a fallback if its settings do not fit the application's, or if it was stored as one.
   */
  public boolean mayFallBack() {
    if (factory != null) {
      return true;
    }
    return isRead()
        ? (read().isDynamicRead() || read().getTopicPattern() == null)
            && Objects.requireNonNullElse(read().getTopics(), List.of()).isEmpty()
        : config.get("partitioner.class") != null;
  }

  /** Returns whether a read ends after a count of records or a time. */
  public boolean isLimited() {
    return read().getMaxNumRecords() < Long.MAX_VALUE || read().getMaxReadTime() != null;
  }

  /** Returns whether the read was expanded to KafkaIO's splittable reader. */
  public boolean isSplittable() {
    return parts.stream().anyMatch(n -> n.getTransform() instanceof KafkaIO.ReadSourceDescriptors);
  }

  /** Returns the collection that the bad-record handler takes, if there is a handler. */
  public Optional<PCollection<?>> badRecords() {
    boolean handled =
        isRead()
            ? read().getBadRecordErrorHandler() != null
            : write().getBadRecordRouter() instanceof BadRecordRouter.RecordingBadRecordRouter;
    return handled
        ? parts.stream()
            .<PCollection<?>>map(part -> part.getOutputs().get(BadRecordRouter.BAD_RECORD_TAG))
            .filter(Objects::nonNull)
            .findFirst()
        : Optional.empty();
  }

  /**
   * Returns the transform that a native step stands in for. That is the outermost wrapper, which
   * saves converting each element, unless KafkaIO has put steps beside its client that must still
   * run.
   */
  public Node bound() {
    if (isRead() && (read().isRedistributed() || read().isEnableOpenTelemetryTracing())) {
      Class<?> old = isLimited() ? BoundedReadFromUnboundedSource.class : Read.Unbounded.class;
      Class<?> reader = isSplittable() ? KafkaIO.ReadSourceDescriptors.class : old;
      return parts.stream()
          .filter(n -> reader.isInstance(n.getTransform()))
          .findFirst()
          .orElseThrow();
    }
    if (!isRead() && write().isEnableOpenTelemetryTracing()) {
      return parts.stream()
          .filter(n -> n.getOutputs().containsKey(BadRecordRouter.BAD_RECORD_TAG))
          .findFirst()
          .orElseThrow();
    }
    return outermost();
  }

  /** Returns the names of the transforms that only feed KafkaIO's own reader. */
  public List<String> preparations() {
    Node bound = bound();
    return isRead()
        ? parts.subList(0, Math.max(0, parts.indexOf(bound))).stream()
            .filter(part -> !inside(bound, part))
            .map(Node::getFullName)
            .toList()
        : List.of();
  }

  /** Returns what the elements of {@link #bound} are. */
  public ElementForm elementForm() {
    PTransform<?, ?> transform = requireNonNull(bound().getTransform());
    if (transform instanceof KafkaIO.TypedWithoutMetadata || transform instanceof KafkaIO.Write) {
      return ElementForm.PAIR;
    }
    return transform.getClass().getName().equals(VALUES_WRITE)
        ? ElementForm.VALUE
        : ElementForm.RECORD;
  }

  private Node outermost() {
    Node outer = node;
    while (isWrapper(outer.getEnclosingNode().getTransform())) {
      outer = outer.getEnclosingNode();
    }
    return outer;
  }

  private static boolean isWrapper(@Nullable PTransform<?, ?> transform) {
    return transform instanceof KafkaIO.TypedWithoutMetadata
        || transform instanceof KafkaIO.Write
        || (transform != null && transform.getClass().getName().equals(VALUES_WRITE));
  }
}
