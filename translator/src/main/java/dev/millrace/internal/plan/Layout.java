package dev.millrace.internal.plan;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The names and partition counts of a plan's topics on a cluster.
 *
 * @param incarnation tells this application from an earlier one of the same id
 * @param inputPartitions the partition count of each of the user's input topics
 */
public record Layout(
    String applicationId,
    UUID incarnation,
    int shufflePartitions,
    Map<String, Integer> inputPartitions,
    Placement placement) {
  /** Lays out an application that has never been rescaled or restored. */
  public Layout(
      String applicationId,
      UUID incarnation,
      int shufflePartitions,
      Map<String, Integer> inputPartitions) {
    this(applicationId, incarnation, shufflePartitions, inputPartitions, Placement.FIRST);
  }

  /**
   * The view topic keeps a tombstone for this long. A copy that is further behind would miss some
   * deletions.
   */
  public static final Duration VIEW_TOMBSTONE_RETENTION = Duration.ofDays(1);

  private static final int LEAST_DEFAULT_SHUFFLE_PARTITIONS = 4;

  /** Returns the partition count of the shuffles, where the user has not chosen one. */
  public static int defaultShufflePartitions(Map<String, Integer> inputPartitions) {
    return inputPartitions.values().stream().reduce(LEAST_DEFAULT_SHUFFLE_PARTITIONS, Math::max);
  }

  /** A topic that the application owns. */
  public record Topic(String name, int partitions, Kind kind) {}

  /** The kinds of internal topic. */
  public enum Kind {
    /**
     * A shuffle topic has no time limit. Kafka Streams purges its records once they are consumed.
     */
    SHUFFLE,
    /** A changelog topic is compacted. */
    CHANGELOG,
    /**
     * The view topic is compacted, but not at once: a reader that is a little behind must see whole
     * panes.
     */
    VIEWS
  }

  /**
   * Returns the name of the compacted topic that holds the manifest and each task's progress. It
   * has one partition.
   */
  public static String controlTopic(String applicationId) {
    return applicationId + "-millrace-control";
  }

  public String viewTopic() {
    return applicationId + "-millrace-views" + placement.suffix("");
  }

  public String topic(Shuffle shuffle) {
    return shuffleTopic(shuffle.id());
  }

  public String shuffleTopic(String stageId) {
    return applicationId + "-" + store(stageId) + "-shuffle";
  }

  /** Returns the name of a stage's store, after which Kafka Streams names the changelog. */
  public String store(String stageId) {
    return stageId + placement.suffix(stageId);
  }

  public String changelog(Stage stage) {
    return changelog(stage.id());
  }

  public String changelog(String stageId) {
    return applicationId + "-" + store(stageId) + "-changelog";
  }

  public int partitions(Shuffle shuffle) {
    return shuffle.routing() == Shuffle.Routing.TO_ONE ? 1 : partitions(shuffle.id());
  }

  /** Returns the partition count of a stage whose shuffle does not route all to one task. */
  public int partitions(String stageId) {
    int own = placement.of(stageId).partitions();
    return own == 0 ? shufflePartitions : own;
  }

  /** Returns the number that stands for a stage in the frames of elements that it sends. */
  public long senderNumber(Stage stage) {
    return Names.hash(senderName(stage));
  }

  /**
   * Returns the number that stands for one of a stage's steps in the frames that tell a view's
   * writer how far that step has come.
   */
  public long readerNumber(Stage stage, Step reader, StoredNames names) {
    return Names.hash(senderName(stage) + "/" + names.of(reader.name()));
  }

  /**
   * A rescaled stage is a new sender. The watermark of an old task says nothing about the new task
   * of the same number, which has other keys.
   */
  private String senderName(Stage stage) {
    int rescales = placement.of(stage.id()).rescales();
    return rescales == 0 ? stage.id() : stage.id() + "@" + rescales;
  }

  /**
   * Returns the topics that a stage consumes. The start stage's topic stays empty, and exists only
   * so that Kafka Streams gives that stage a task.
   */
  public List<String> inputs(Stage stage) {
    return stage.topics().isEmpty() ? List.of(shuffleTopic(stage.id())) : stage.topics();
  }

  /** Returns how many tasks run a stage. */
  public int tasks(Stage stage) {
    return stage.topics().stream()
        .map(this::inputPartitions)
        .max(Integer::compare)
        .or(() -> stage.shuffle().map(this::partitions))
        .orElse(1);
  }

  /**
   * Returns the topics that one task of a stage consumes. Of each, it reads the partition that has
   * the task's number.
   */
  public List<String> inputs(Stage stage, int task) {
    return inputs(stage).stream()
        .filter(topic -> stage.topics().isEmpty() || task < inputPartitions(topic))
        .toList();
  }

  private int inputPartitions(String topic) {
    return requireNonNull(inputPartitions.get(topic), topic);
  }

  /** Returns every topic that must exist before the start, except the control topic. */
  public List<Topic> internalTopics(Plan plan) {
    List<Topic> topics = new ArrayList<>();
    for (Stage stage : plan.stages()) {
      if (stage.topics().isEmpty()) {
        topics.add(new Topic(inputs(stage).get(0), tasks(stage), Kind.SHUFFLE));
      }
      topics.add(new Topic(changelog(stage), tasks(stage), Kind.CHANGELOG));
    }
    if (!plan.views().isEmpty()) {
      topics.add(new Topic(viewTopic(), 1, Kind.VIEWS));
    }
    return topics;
  }
}
