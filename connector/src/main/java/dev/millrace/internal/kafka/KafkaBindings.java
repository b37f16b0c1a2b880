package dev.millrace.internal.kafka;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.binding.CallOptions;
import dev.millrace.internal.binding.ClientRead;
import dev.millrace.internal.binding.TopicPattern;
import dev.millrace.internal.binding.TopicRead;
import dev.millrace.internal.binding.TopicWrite;
import dev.millrace.internal.kafka.fallback.FallbackRead;
import dev.millrace.internal.kafka.records.CaughtUpTime;
import dev.millrace.internal.kafka.records.InterceptorSettings;
import dev.millrace.internal.kafka.records.NativeRead;
import dev.millrace.internal.kafka.records.NativeWrite;
import dev.millrace.internal.kafka.records.PartitionReaders;
import dev.millrace.internal.kafka.records.TopicMetadata;
import dev.millrace.internal.kafka.steps.KafkaStep;
import dev.millrace.internal.kafka.steps.OptionSupport;
import dev.millrace.internal.kafka.steps.ReadInputs;
import dev.millrace.internal.kafka.steps.SplittableFallback;
import dev.millrace.internal.upgrade.ConnectorBindings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.runners.AppliedPTransform;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes KafkaIO's reads and writes native where they can be. A native step uses the application's
 * own clients and transactions; any other is called a fallback. Create the bindings before the
 * plan, because a fallback may change the pipeline.
 */
public final class KafkaBindings implements ConnectorBindings {
  private static final Logger LOG = LoggerFactory.getLogger(KafkaBindings.class);
  private static final Pattern RECORD = Pattern.compile("([^:]+):(\\d{1,9}):(\\d{1,18})");

  /** The steps of KafkaIO's splittable reader have this in their names. */
  private static final String KAFKA_IO_READER = "/KafkaIO.ReadSourceDescriptors/";

  private final Map<String, NativeRead> reads = new HashMap<>();
  private final Map<String, NativeWrite> writes = new HashMap<>();
  private final Map<String, ClientRead> clientReads = new HashMap<>();
  private final Map<String, List<String>> fallbackReads = new HashMap<>();
  private final Set<String> omitted = new HashSet<>();
  private CallOptions callOptions = CallOptions.NONE;

  /** Tells what the stored application has of a read. */
  public interface StoredReads {
    /** There are no stored reads before the first start. */
    StoredReads NONE = read -> List.of();

    /** Returns the names of the stored splittable steps that the read of this name takes over. */
    List<String> splittableSteps(String read);
  }

  /**
   * Binds the steps for the application's cluster. A read with a pattern has no topics until it is
   * given them by {@link #withTopics}.
   */
  public static KafkaBindings of(
      Pipeline pipeline, MillraceOptions options, ClientSettings settings, StoredReads stored) {
    KafkaBindings bindings = new KafkaBindings();
    bindings.bind(pipeline, settings.steps(), options, settings, stored);
    return bindings;
  }

  /** Binds without a broker: every cluster is the application's, and a pattern is refused. */
  public static KafkaBindings offline(Pipeline pipeline, MillraceOptions options) {
    return offline(pipeline, options, List.of());
  }

  /** Binds without a broker, matching patterns against the given topics. */
  public static KafkaBindings offline(
      Pipeline pipeline, MillraceOptions options, Collection<String> topics) {
    KafkaVersions.require();
    KafkaBindings bindings = new KafkaBindings();
    bindings.bind(pipeline, KafkaStep.allOf(pipeline), options, null, StoredReads.NONE);
    bindings.reads.replaceAll((name, read) -> matched(read, topics));
    return bindings;
  }

  private KafkaBindings() {}

  private static NativeRead matched(NativeRead read, Collection<String> topics) {
    TopicPattern pattern = read.inputs().pattern();
    if (pattern == null) {
      return read;
    }
    List<String> matches = topics.stream().filter(pattern::matches).sorted().toList();
    if (matches.isEmpty() && !pattern.mayMatchNothing()) {
      throw pattern.unmatched(read.step().name());
    }
    return matches.isEmpty() ? read : read.withTopics(matches);
  }

  private void bind(
      Pipeline pipeline,
      List<KafkaStep> steps,
      MillraceOptions options,
      @Nullable ClientSettings settings,
      StoredReads stored) {
    callOptions =
        new CallOptions(
            Objects.requireNonNullElse(options.getParallelCalls(), Map.of()),
            Objects.requireNonNullElse(options.getRetries(), Map.of()),
            Objects.requireNonNullElse(options.getDeadLetterTopics(), Map.of()));
    Set<String> deadLetterTopics = new HashSet<>(callOptions.deadLetterTopics().values());
    Map<TopicPartition, Set<Long>> skipped = skipped(options);
    Set<TopicPartition> unclaimed = new HashSet<>(skipped.keySet());
    TopicMetadata metadata = new TopicMetadata(settings == null ? null : settings.producer());
    for (KafkaStep step : steps) {
      List<String> reasons = whyNotNative(step, settings);
      if (step.isRead() || reasons.isEmpty()) {
        InterceptorCheck.check(step);
      }
      InterceptorSettings interceptors =
          new InterceptorSettings(
              step, settings == null ? Map.of() : settings.sharedClientOf(step));
      if (!step.isRead()) {
        bindWrite(step, reasons, metadata, interceptors);
        continue;
      }
      ReadInputs inputs = ReadInputs.of(step.read(), deadLetterTopics);
      Map<String, Object> security = settings == null ? Map.of() : settings.securityFor(step);
      List<String> before =
          reasons.isEmpty() && !step.mayFallBack()
              ? List.of()
              : stored.splittableSteps(step.name());
      if (!step.isLimited() && before.stream().anyMatch(name -> name.contains(KAFKA_IO_READER))) {
        requireNoDeadLetters(step, inputs.pattern());
        keepKafkaIosReader(pipeline, step, security);
        continue;
      }
      if (reasons.isEmpty() && before.stream().anyMatch(name -> name.endsWith(ClientRead.FETCH))) {
        reasons.add("its offsets, which an earlier start has put in the application's state");
      }
      unclaimed.removeIf(
          at -> inputs.covers(at.topic(), String.valueOf(options.getApplicationId())));
      omitted.addAll(step.preparations());
      if (reasons.isEmpty()) {
        bindRead(step, inputs, PartitionReaders.of(step, skipped, settings != null), interceptors);
      } else {
        PartitionReaders readers = PartitionReaders.of(step, skipped, true);
        fallBack(step, reasons, FallbackRead.of(step, inputs, readers, security, options));
      }
    }
    for (TopicPartition partition : unclaimed) {
      throw new IllegalArgumentException(
          "--skipRecords names topic " + partition.topic() + ", which no read can skip in.");
    }
  }

  private static List<String> whyNotNative(KafkaStep step, @Nullable ClientSettings settings) {
    List<String> reasons = new ArrayList<>();
    step.options(OptionSupport.Kind.FALLBACK).forEach(support -> reasons.add(support.option()));
    if (step.hasOwnClient()) {
      reasons.add(
          step.factoryOption().orElseThrow()
              + (step.factoryFailure().isPresent()
                  ? ", which has failed at the start"
                  : ", which does more than change the settings of Kafka's own client"));
    }
    if (settings != null) {
      settings.misfit(step).ifPresent(reasons::add);
    }
    return reasons;
  }

  private void bindWrite(
      KafkaStep step,
      List<String> reasons,
      TopicMetadata metadata,
      InterceptorSettings interceptors) {
    if (reasons.isEmpty()) {
      logNotes(step);
      NativeWrite.partitioner(step)
          .ifPresent(type -> LOG.info("'{}' partitions with {}.", step.name(), type.getName()));
      writes.put(step.bound().getFullName(), new NativeWrite(step, metadata, interceptors));
    } else {
      LOG.warn(
          "'{}' runs KafkaIO's own writer, because of {}. It is outside the transaction, so it is"
              + " at-least-once: a failure can repeat records.",
          step.name(),
          String.join(" and ", reasons));
    }
  }

  /** Until a pattern is matched, its own text stands for its topics. */
  private void bindRead(
      KafkaStep step,
      ReadInputs inputs,
      PartitionReaders readers,
      InterceptorSettings interceptors) {
    logNotes(step);
    List<String> topics =
        inputs.pattern() == null ? inputs.topics() : List.of(inputs.pattern().toString());
    NativeRead read = new NativeRead(step, inputs, topics, readers, interceptors);
    reads.put(step.bound().getFullName(), read);
  }

  private static void logNotes(KafkaStep step) {
    for (OptionSupport support : step.options(OptionSupport.Kind.NATIVE)) {
      if (!support.note().isEmpty()) {
        LOG.info("'{}' has {}: {}.", step.name(), support.option(), support.note());
      }
    }
  }

  private void fallBack(KafkaStep step, List<String> reasons, ClientRead read) {
    String why = String.join(" and ", reasons);
    if (CaughtUpTime.isOf(step.read())) {
      throw step.refusal(
          "a LiveTable must be read natively, which is ruled out by " + why + ". Leave that out");
    }
    LOG.warn(
        "'{}' reads with consumers of its own, because of {}. It is slower than a native read.",
        step.name(),
        why);
    clientReads.put(step.bound().getFullName(), read);
    fallbackReads.put(step.name(), step.inputs());
  }

  /** KafkaIO's own reader matches the pattern by itself, and can leave nothing out. */
  private static void requireNoDeadLetters(KafkaStep step, @Nullable TopicPattern pattern) {
    if (pattern == null) {
      return;
    }
    for (String topic : pattern.deadLetterTopics()) {
      if (topic != null && pattern.regex().matcher(topic).matches()) {
        throw step.refusal(
            ("it runs KafkaIO's splittable reader, whose pattern %s matches the dead-letter topic"
                    + " '%s'. Give --deadLetterTopics a topic that it does not match, or move the read off"
                    + " that reader: see \"Fallbacks\" in docs/kafka.md")
                .formatted(pattern, topic));
      }
    }
  }

  private void keepKafkaIosReader(Pipeline pipeline, KafkaStep step, Map<String, Object> security) {
    fallbackReads.put(step.name(), step.inputs());
    SplittableFallback.swapIn(pipeline, step, security);
    LOG.warn(
        "'{}' runs KafkaIO's own splittable reader, in which an earlier release has stored its"
            + " offsets. It is slower, sees aborted records unless withReadCommitted is set, ignores"
            + " --stopAtEnd, and has KafkaIO's watermarks, which an empty partition can hold. To"
            + " leave it, give the read its start with a group.id, and discard it with"
            + " --transformNameMapping.",
        step.name());
  }

  private static Map<TopicPartition, Set<Long>> skipped(MillraceOptions options) {
    Map<TopicPartition, Set<Long>> skipped = new HashMap<>();
    for (String text : Objects.requireNonNullElse(options.getSkipRecords(), List.<String>of())) {
      Matcher parts = RECORD.matcher(text);
      if (!parts.matches()) {
        throw new IllegalArgumentException(
            "--skipRecords has '" + text + "'. Write each record as topic:partition:offset.");
      }
      skipped
          .computeIfAbsent(
              new TopicPartition(parts.group(1), Integer.parseInt(parts.group(2))),
              p -> new HashSet<>())
          .add(Long.parseLong(parts.group(3)));
    }
    return skipped;
  }

  @Override
  public KafkaBindings withTopics(Map<String, List<String>> topics) {
    KafkaBindings copy = new KafkaBindings();
    reads.forEach(
        (name, read) ->
            copy.reads.put(name, read.withTopics(topics.getOrDefault(read.name(), read.topics()))));
    copy.writes.putAll(writes);
    copy.clientReads.putAll(clientReads);
    copy.fallbackReads.putAll(fallbackReads);
    copy.omitted.addAll(omitted);
    copy.callOptions = callOptions;
    return copy;
  }

  @Override
  public Map<String, List<String>> fallbackReads() {
    return fallbackReads;
  }

  @Override
  public Optional<TopicRead> read(AppliedPTransform<?, ?, ?> transform) {
    return Optional.ofNullable(reads.get(transform.getFullName()));
  }

  @Override
  public Optional<ClientRead> clientRead(AppliedPTransform<?, ?, ?> transform) {
    return Optional.ofNullable(clientReads.get(transform.getFullName()));
  }

  @Override
  public Optional<TopicWrite> write(AppliedPTransform<?, ?, ?> transform) {
    return Optional.ofNullable(writes.get(transform.getFullName()));
  }

  @Override
  public CallOptions callOptions() {
    return callOptions;
  }

  @Override
  public boolean omits(AppliedPTransform<?, ?, ?> transform) {
    return omitted.contains(transform.getFullName());
  }
}
