package dev.millrace.lifecycle;

import dev.millrace.internal.rewrite.Brokers;
import dev.millrace.internal.rewrite.KafkaBrokers;
import dev.millrace.internal.runner.Applications;
import dev.millrace.internal.snapshot.Replay;
import dev.millrace.internal.snapshot.Restore;
import dev.millrace.internal.snapshot.Rewind;
import dev.millrace.internal.snapshot.Snapshot;
import dev.millrace.internal.snapshot.SnapshotDirectory;
import dev.millrace.internal.snapshot.SnapshotTaker;
import dev.millrace.internal.start.ApplicationResources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.Map;
import java.util.function.Function;

/**
 * Does to an application what the command does. As a process, it takes a snapshot or restores one.
 */
record Rewinder(App app, Path directory) {
  enum Job {
    SNAPSHOT,
    RESTORE
  }

  <T> T with(Function<Brokers, T> work) {
    try (ApplicationResources resources = Applications.resources(app.options(directory));
        KafkaBrokers brokers = resources.brokers()) {
      return work.apply(brokers);
    }
  }

  private SnapshotDirectory files() {
    return new SnapshotDirectory(directory.toString());
  }

  Snapshot snapshot() {
    return with(
        brokers -> {
          try {
            return new SnapshotTaker(brokers, InstantSource.system(), text -> {}).take(files());
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  void restore() {
    rewind(
        brokers -> {
          try {
            return new Restore(brokers, files(), files().verify(part -> {}), Map.of(), false);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  void replay(Replay.Request request) {
    rewind(brokers -> new Replay(brokers, request));
  }

  private void rewind(Function<Brokers, Rewind> plan) {
    with(
        brokers -> {
          plan.apply(brokers).run(progress -> {});
          return brokers;
        });
  }

  /** Takes the arguments of an {@link InstanceProcess}, with the snapshot's directory for state. */
  public static void main(String[] args) {
    Rewinder rewinder = new Rewinder(new App(args[0], args[1], args[2], args[3]), Path.of(args[5]));
    if (Job.valueOf(args[4]) == Job.SNAPSHOT) {
      rewinder.snapshot();
    } else {
      rewinder.restore();
    }
  }
}
