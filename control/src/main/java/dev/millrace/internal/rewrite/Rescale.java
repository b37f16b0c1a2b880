package dev.millrace.internal.rewrite;

import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.evolution.EvolvingCoders;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Placement;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.rescale.CellKind;
import dev.millrace.internal.rescale.NewTasks;
import dev.millrace.internal.rescale.StageRescale;
import dev.millrace.internal.shape.RowLayouts;
import dev.millrace.internal.state.ValueCoders;
import dev.millrace.internal.store.Disk;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rewrites the stages whose count of tasks changes. The others stay in their topics. */
public final class Rescale implements Rewrite.Content {
  private static final Logger LOG = LoggerFactory.getLogger(Rescale.class);

  /** Reading a stage's topics counts as this share of its work. */
  private static final double READING = 0.7;

  private final Brokers brokers;
  private final Manifest stored;
  private final Plan plan;
  private final Layout before;
  private final Layout wanted;
  private final Supplier<Disk> disks;
  private final List<Stage> stages;

  /**
   * Plans a rescale of the pipeline that the manifest describes.
   *
   * @param wanted what {@link PartitionCounts#applyTo} makes of the manifest's layout
   * @param disks gives an empty disk each time. The last one has been closed by then.
   */
  public Rescale(Brokers brokers, Manifest stored, Plan plan, Layout wanted, Supplier<Disk> disks) {
    this.brokers = brokers;
    this.stored = stored;
    this.plan = plan;
    this.before = stored.layout(brokers.applicationId());
    this.wanted = wanted;
    this.disks = disks;
    stages = changedStages(plan, before, wanted);
  }

  /** Returns the stages that have another number of tasks in the second layout. */
  public static List<Stage> changedStages(Plan plan, Layout before, Layout wanted) {
    return plan.stages().stream()
        .filter(stage -> before.tasks(stage) != wanted.tasks(stage))
        .toList();
  }

  @Override
  public String purpose() {
    return "a rescale";
  }

  /** Returns the wanted layout, with the stages that change in the topics of a generation. */
  public static Layout inNewTopics(Layout wanted, List<Stage> stages, int generation) {
    Placement placement = wanted.placement();
    for (Stage stage : stages) {
      Placement.OfStage old = placement.of(stage.id());
      placement =
          placement.with(
              stage.id(), new Placement.OfStage(generation, old.rescales() + 1, old.partitions()));
    }
    return new Layout(
        wanted.applicationId(),
        wanted.incarnation(),
        wanted.shufflePartitions(),
        wanted.inputPartitions(),
        placement);
  }

  @Override
  public Manifest manifest(int generation) {
    return stored.in(inNewTopics(wanted, stages, generation), stored.reads());
  }

  @Override
  public Rewrite.Outcome fill(Manifest next, Rewrite rewrite) {
    Layout after = next.layout(brokers.applicationId());
    Map<TopicPartition, Long> committed =
        brokers
            .groupOffsets()
            .orElseThrow(() -> new TimeoutException("The group's offsets are not stable."));
    TopicPartition control = brokers.controlPartition();
    List<TaskProgress> reported =
        brokers.progress(brokers.ends(List.of(control)).getOrDefault(control, 0L));
    Map<TopicPartition, Long> starts = brokers.starts(rewrite.oldEnds().keySet());
    Map<Stage, Long> sizes = new HashMap<>();
    stages.forEach(
        stage ->
            sizes.put(
                stage,
                1 + ReadProgress.span(select(starts, before.changelog(stage)), rewrite.oldEnds())));
    double total = sizes.values().stream().mapToLong(Long::longValue).sum();
    ValueCoders coders =
        EvolvingCoders.of(stored.shape().schemas(), RowLayouts.of(plan, stored.shape()).changed());
    double done = 0;
    List<TaskProgress> progress = new ArrayList<>();
    for (Stage stage : stages) {
      double first = done;
      double share = sizes.getOrDefault(stage, 0L) / total;
      String text =
          "Rescaling '%s' from %d to %d partitions"
              .formatted(stage.name(), before.tasks(stage), after.tasks(stage));
      rewrite.report((int) (100 * first), text);
      try (Disk disk = disks.get()) {
        StageRescale work =
            new StageRescale(
                plan,
                stage,
                before,
                coders,
                userStates(stage),
                after.tasks(stage),
                disk,
                new Topics(brokers, after.changelog(stage), after.shuffleTopic(stage.id())));
        move(
            stage,
            work,
            starts,
            committed,
            rewrite.oldEnds(),
            part -> rewrite.report((int) (100 * (first + part * share)), text));
      }
      progress.addAll(progressOf(stage, after.tasks(stage), reported));
      done += share;
    }
    return new Rewrite.Outcome(stages.stream().map(Stage::id).toList(), progress, null, Map.of());
  }

  private void move(
      Stage stage,
      StageRescale work,
      Map<TopicPartition, Long> starts,
      Map<TopicPartition, Long> committed,
      Map<TopicPartition, Long> ends,
      DoubleConsumer progress) {
    Map<TopicPartition, Long> rows = select(starts, before.changelog(stage));
    ReadProgress read = new ReadProgress(rows, ends, part -> progress.accept(READING * part));
    brokers.read(
        rows,
        ends,
        record -> {
          work.addRow(record.partition(), record.key(), record.value());
          read.note(record);
        });
    Map<TopicPartition, Long> frames = select(starts, before.shuffleTopic(stage.id()));
    frames.replaceAll(
        (partition, start) -> {
          long next =
              committed.getOrDefault(
                  partition, work.storedPosition(partition.partition()).orElse(start));
          if (next < start || next > ends.getOrDefault(partition, 0L)) {
            throw new IllegalStateException(
                "'%s' cannot be rescaled: the elements on their way through %s are gone. Restore a snapshot, or reset the application."
                    .formatted(stage.name(), partition));
          }
          return next;
        });
    brokers.read(frames, ends, record -> work.addFrame(record.partition(), record.value()));
    long copied =
        work.finish(
            tasks -> progress.accept(READING + (1 - READING) * tasks / before.tasks(stage)));
    if (copied > 0) {
      LOG.warn(
          "'{}' has {} key(s) of over 254 bytes that the first release stored without their route. The state of"
              + " each was copied to every task that could get the key, and takes up room there.",
          stage.name(),
          copied);
    }
  }

  private static Map<TopicPartition, Long> select(Map<TopicPartition, Long> offsets, String topic) {
    Map<TopicPartition, Long> selected = new HashMap<>(offsets);
    selected.keySet().removeIf(partition -> !partition.topic().equals(topic));
    return selected;
  }

  private Map<String, CellKind> userStates(Stage stage) {
    Map<String, CellKind> kinds = new HashMap<>();
    stored
        .firstStep(stage.id())
        .orElseThrow()
        .parts()
        .forEach(
            (name, part) -> {
              if (name.startsWith("state '")) {
                kinds.put(
                    name.substring("state '".length(), name.length() - 1), kindOf(part.form()));
              }
            });
    return kinds;
  }

  /** The words are those of {@link Parts}, and part of the stored format. */
  private static CellKind kindOf(String form) {
    return switch (form.split(" ", 3)[1]) {
      case "value", "accumulator" -> CellKind.PLAIN;
      case "bag" -> CellKind.BAG;
      case "set", "map", "multimap", "ordered" -> CellKind.ENTRIES;
      case "watermark" -> CellKind.HOLD;
      default -> throw new IllegalStateException("State that is " + form + " cannot be rescaled.");
    };
  }

  /**
   * Returns what holds for each new task until it reports for itself. The check of an upgrade may
   * rely on it, so elements count as waiting in all tasks if they did in one.
   */
  private List<TaskProgress> progressOf(Stage stage, int tasks, List<TaskProgress> all) {
    List<TaskProgress> old = all.stream().filter(task -> task.stage().equals(stage.id())).toList();
    if (old.isEmpty()) {
      return List.of();
    }
    boolean done = old.stream().filter(TaskProgress::done).count() == before.tasks(stage);
    long input = old.stream().mapToLong(TaskProgress::inputWatermark).max().orElseThrow();
    long output = old.stream().mapToLong(TaskProgress::outputWatermark).min().orElseThrow();
    long writtenAt = old.stream().mapToLong(TaskProgress::writtenAt).max().orElseThrow();
    List<String> waiting =
        old.stream().flatMap(task -> task.waiting().stream()).distinct().toList();
    return IntStream.range(0, tasks)
        .mapToObj(
            task ->
                new TaskProgress(
                    stage.id(),
                    task,
                    done,
                    0,
                    0,
                    0,
                    input,
                    output,
                    TaskProgress.Hold.NOTHING,
                    writtenAt,
                    waiting,
                    "",
                    TaskProgress.Hold.NOTHING,
                    Map.of(),
                    TaskProgress.Flow.UNTOLD))
        .toList();
  }

  private record Topics(Brokers brokers, String changelog, String shuffle) implements NewTasks {
    @Override
    public void row(int task, byte[] key, byte @Nullable [] value) {
      brokers.send(changelog, task, key, value);
    }

    @Override
    public void frame(int task, byte[] frame) {
      brokers.send(shuffle, task, null, frame);
    }
  }
}
