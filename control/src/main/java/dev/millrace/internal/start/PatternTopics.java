package dev.millrace.internal.start;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.binding.EmptyTopic;
import dev.millrace.internal.binding.TopicPattern;
import dev.millrace.internal.cluster.ApplicationGroup;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.cluster.GroupMembers;
import dev.millrace.internal.cluster.TopicSetup;
import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.input.PatternWatch;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.upgrade.PipelineVersion;
import dev.millrace.internal.upgrade.UpgradePlan;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Chooses the topics of the reads that have a pattern, during one {@link StartProcedure}.
 *
 * <p>Other topics make another topology, and one group must never run two. So the topics change as
 * in an upgrade, while the group is empty, but the instances leave and come back by themselves.
 */
final class PatternTopics {
  private static final Logger LOG = LoggerFactory.getLogger(PatternTopics.class);

  private final PlannedApplication application;
  private final @Nullable Manifest running;
  private final Cluster cluster;
  private final List<Step.Read> reads;
  private final Map<String, List<String>> chosen = new TreeMap<>();

  /** This is false once other instances have kept this one from taking in new topics. */
  private boolean takesNewTopics = true;

  /**
   * {@code running} is the manifest that this instance ran under, or null unless it is restarting.
   */
  PatternTopics(PlannedApplication application, @Nullable Manifest running) {
    this.application = application;
    this.running = running;
    this.cluster = application.cluster();
    this.reads = PatternWatch.readsWithPatterns(application.version().draft());
  }

  /**
   * Returns the pipeline with the topics that its patterns stand for.
   *
   * @param settled whether this instance has just proposed the manifest, whose topics then stand
   */
  PipelineVersion version(@Nullable Manifest stored, boolean draining, boolean settled) {
    if (reads.isEmpty()) {
      return application.version();
    }
    Set<String> all = Cluster.await(cluster.admin().listTopics().names());
    for (Step.Read read : reads) {
      List<String> before = stored == null ? List.of() : storedTopics(read, stored);
      Set<String> matches = new TreeSet<>(all);
      matches.removeIf(topic -> !matches(read, topic));
      if (stored == null || before.isEmpty()) {
        chosen.put(read.name(), first(read, matches));
      } else if (settled) {
        chosen.put(read.name(), before);
      } else {
        boolean ending = draining || !PatternWatch.takesNewTopics(read, stored.reads());
        if (!takesNewTopics || (running != null && ending)) {
          matches.retainAll(before);
        }
        chosen.put(read.name(), next(read, before, matches, stored));
      }
    }
    return application.version().withTopics().apply(Map.copyOf(chosen));
  }

  private boolean matches(Step.Read read, String topic) {
    return read.read().pattern().orElseThrow().matches(topic, application.id());
  }

  /** Returns the read's topics in the manifest, or none if they are those of another pattern. */
  private List<String> storedTopics(Step.Read read, Manifest stored) {
    List<String> topics = stored.reads().of(read.name()).keySet().stream().sorted().toList();
    return topics.stream().allMatch(topic -> EmptyTopic.is(topic) || matches(read, topic))
        ? topics
        : List.of();
  }

  private List<String> first(Step.Read read, Set<String> matches) {
    TopicPattern pattern = read.read().pattern().orElseThrow();
    if (matches.isEmpty() && !pattern.mayMatchNothing()) {
      throw pattern.unmatched(read.name());
    }
    return matches.isEmpty() ? withEmptyTopic(read, matches, 1) : List.copyOf(matches);
  }

  private List<String> next(
      Step.Read read, List<String> before, Set<String> matches, Manifest stored) {
    List<String> real = before.stream().filter(topic -> !EmptyTopic.is(topic)).toList();
    // The list also lacks a topic that an ACL hides, which must fail the start.
    matches.addAll(
        cluster
            .describe(real.stream().filter(topic -> !matches.contains(topic)).toList())
            .keySet());
    if (matches.equals(Set.copyOf(real))) {
      return before;
    }
    ToIntFunction<String> width = topic -> stored.inputPartitions().getOrDefault(topic, 0);
    int tasks =
        stored.stages().stream()
            .filter(stage -> stage.topics().containsAll(before))
            .flatMap(stage -> stage.topics().stream())
            .mapToInt(width)
            .max()
            .orElseThrow();
    return real.stream().anyMatch(t -> matches.contains(t) && width.applyAsInt(t) == tasks)
        ? List.copyOf(matches)
        : withEmptyTopic(read, matches, tasks);
  }

  private List<String> withEmptyTopic(Step.Read read, Set<String> matches, int partitions) {
    if (!application.options().checkUpgrade()) {
      String name = EmptyTopic.name(application.id(), read.name(), partitions);
      Layout.Topic topic = new Layout.Topic(name, partitions, Layout.Kind.SHUFFLE);
      new TopicSetup(cluster).ensure(List.of(application.topics().of(topic)));
      matches.add(name);
    } else if (matches.isEmpty()) {
      throw read.read().pattern().orElseThrow().unmatched(read.name());
    }
    return List.copyOf(matches);
  }

  /** Returns whether the manifest is of this pipeline, whatever topics its patterns matched. */
  boolean isOfThisPipeline(Manifest stored) {
    Map<String, List<String>> topics = new TreeMap<>();
    reads.forEach(read -> topics.put(read.name(), storedTopics(read, stored)));
    return !reads.isEmpty()
        && !topics.containsValue(List.<String>of())
        && new UpgradePlan(application.version().withTopics().apply(topics), stored)
            .changesNothing();
  }

  /** Returns whether a topic has been deleted since it was chosen. */
  boolean lostAChosenTopic() {
    Set<String> topics = new TreeSet<>();
    chosen.values().forEach(topics::addAll);
    topics.removeIf(EmptyTopic::is);
    return cluster.describe(topics).size() < topics.size();
  }

  /**
   * Waits for the other instances to leave the group, and returns whether they have. If they stay,
   * the next choice has no new topics. A deleted topic leaves no choice but to wait again.
   *
   * @param revised tells whether the manifest has changed meanwhile
   */
  boolean awaitOthers(Manifest stored, GroupMembers members, BooleanSupplier revised) {
    leaveGroup();
    if (running != null
        && running.revision() == stored.revision()
        && !cluster.members(application.id()).isEmpty()) {
      // A new revision makes every instance restart at once, and so come to this method.
      application.control().propose(stored.withRevision(stored.revision() + 1));
      return false;
    }
    Optional<Boolean> alive = members.anyAlive(revised);
    if (alive.orElse(false)) {
      LOG.warn(
          "The patterns now match {}, but another instance of {} still runs on the old topics. They"
              + " change once it has restarted.",
          chosen,
          application);
      takesNewTopics = false;
    }
    return !alive.orElse(true);
  }

  /** Static members outlive their consumers, and would be waited for until their sessions end. */
  private void leaveGroup() {
    Set<String> own = application.staticMemberIds();
    if (!own.isEmpty()) {
      new ApplicationGroup(cluster, application.id()).remove(own::contains);
    }
  }

  /**
   * Gives the group the first offsets of the topics that are new to the application. A task would
   * otherwise go on from its stored position in a deleted topic of the same name.
   *
   * @return false if the group has members again, in which case nothing was changed
   */
  boolean takeIn(Manifest stored, Manifest wanted) {
    Set<TopicPartition> added = new HashSet<>();
    for (Step.Read read : reads) {
      wanted
          .reads()
          .of(read.name())
          .forEach(
              (topic, range) -> {
                if (range.starts().isEmpty() && !stored.inputPartitions().containsKey(topic)) {
                  IntStream.range(0, wanted.inputPartitions().getOrDefault(topic, 0))
                      .forEach(p -> added.add(new TopicPartition(topic, p)));
                }
              });
    }
    try {
      commitWhereMissing(added);
    } catch (UnknownMemberIdException | UnknownTopicOrPartitionException e) {
      return false;
    }
    reads.forEach(read -> report(read.name(), storedTopics(read, stored)));
    return true;
  }

  private void commitWhereMissing(Set<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return;
    }
    Admin admin = cluster.admin();
    Map<TopicPartition, OffsetAndMetadata> committed =
        Cluster.await(
            admin.listConsumerGroupOffsets(application.id()).partitionsToOffsetAndMetadata());
    Map<TopicPartition, OffsetAndMetadata> first = new HashMap<>();
    cluster
        .offsets(partitions, OffsetSpec.earliest(), IsolationLevel.READ_UNCOMMITTED)
        .forEach((partition, offset) -> first.put(partition, new OffsetAndMetadata(offset)));
    first.keySet().removeIf(partition -> committed.get(partition) != null);
    if (!first.isEmpty()) {
      Cluster.await(admin.alterConsumerGroupOffsets(application.id(), first).all());
    }
  }

  private void report(String read, List<String> before) {
    List<String> now = requireNonNull(chosen.get(read));
    List<String> added = onlyIn(now, before);
    List<String> deleted = onlyIn(before, now);
    if (!added.isEmpty()) {
      LOG.info("'{}' now also reads {}.", read, added);
    }
    if (!deleted.isEmpty()) {
      LOG.warn("'{}' lets go of the deleted {}. Whatever was unread there is gone.", read, deleted);
    }
  }

  private static List<String> onlyIn(List<String> topics, List<String> others) {
    return topics.stream().filter(t -> !others.contains(t) && !EmptyTopic.is(t)).toList();
  }
}
