package dev.millrace.internal.cli.inspect;

import dev.millrace.internal.control.Manifest;
import dev.millrace.internal.progress.HoldChains;
import dev.millrace.internal.progress.TaskProgress;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.MemberDescription;
import org.jspecify.annotations.Nullable;

/** Says how an application stood at one moment, by what its tasks had committed. */
public final class Standing {
  /** The states of an application. A crashed instance counts until its session has timed out. */
  public enum State {
    RUNNING,
    STOPPED,
    /** A drain was asked for and has not ended, whether or not an instance runs. */
    DRAINING,
    DRAINED,
    DONE,
    /** A rescale, restore or replay is under way, or has broken off. */
    REWRITING
  }

  /**
   * Describes a process that is in the application's group.
   *
   * @param name its {@code client.id}
   */
  public record Instance(String name, String host, int threads) {
    static List<Instance> of(Collection<MemberDescription> members) {
      Map<String, Instance> instances = new TreeMap<>();
      for (MemberDescription member : members) {
        String name = member.clientId().replaceFirst("-StreamThread-\\d+-consumer$", "");
        String host = member.host().replaceFirst("^/", "");
        instances.merge(
            host + " " + name,
            new Instance(name, host, 1),
            (known, unused) -> new Instance(name, host, known.threads() + 1));
      }
      return List.copyOf(instances.values());
    }
  }

  private final String id;
  private final Manifest manifest;
  private final List<StoredStage> stages;
  private final List<TaskProgress> progress;
  private final boolean draining;
  private final List<Instance> instances;
  private final @Nullable String rewrite;

  Standing(
      String id,
      Manifest manifest,
      List<StoredStage> stages,
      List<TaskProgress> progress,
      boolean draining,
      List<Instance> instances,
      @Nullable String rewrite) {
    this.id = id;
    this.manifest = manifest;
    this.stages = stages;
    this.progress = progress;
    this.draining = draining;
    this.instances = instances;
    this.rewrite = rewrite;
  }

  public String id() {
    return id;
  }

  public Manifest manifest() {
    return manifest;
  }

  public List<Instance> instances() {
    return instances;
  }

  /** Says which rescale, restore or replay has claimed the application, and how far it is. */
  public @Nullable String rewrite() {
    return rewrite;
  }

  public State state() {
    if (rewrite != null) {
      return State.REWRITING;
    } else if (tasksDone() == tasks()) {
      return draining ? State.DRAINED : State.DONE;
    } else if (draining) {
      return State.DRAINING;
    }
    return instances.isEmpty() ? State.STOPPED : State.RUNNING;
  }

  public int tasks() {
    return stages.stream().mapToInt(stage -> stage.facts().tasks()).sum();
  }

  public long tasksDone() {
    return stages.stream().flatMap(s -> progress(s).stream()).filter(TaskProgress::done).count();
  }

  /** Explains the watermarks of the stages. */
  public HoldChains holds() {
    return new HoldChains(stages.stream().map(StoredStage::facts).toList(), progress);
  }

  List<StoredStage> stages() {
    return stages;
  }

  List<TaskProgress> progress(StoredStage stage) {
    return progress.stream()
        .filter(task -> task.stage().equals(stage.facts().id()))
        .filter(task -> task.partition() < stage.facts().tasks())
        .toList();
  }
}
