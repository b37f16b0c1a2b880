package dev.millrace.internal.cli;

import dev.millrace.internal.cli.shared.ApplicationOptions;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.cli.shared.Progress;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.rewrite.KafkaBrokers;
import dev.millrace.internal.runner.Applications;
import dev.millrace.internal.snapshot.Snapshot;
import dev.millrace.internal.snapshot.SnapshotDirectory;
import dev.millrace.internal.snapshot.SnapshotTaker;
import dev.millrace.internal.start.ApplicationResources;
import java.io.IOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "snapshot",
    description = "Copy an application's state to a directory, while it runs or is stopped.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class SnapshotCommand implements Callable<Integer> {
  /** The names of the components are those of {@code snapshot --json}, on which scripts rely. */
  record Result(
      String application, String directory, long takenAt, long bytes, List<Claim.Offset> offsets) {}

  @Mixin ApplicationOptions application;
  @Mixin DirectoryOption directory;
  @Mixin Output output;

  @Override
  public Integer call() throws IOException {
    SnapshotDirectory files = directory.open();
    Snapshot snapshot;
    try (Progress progress = output.progress()) {
      progress.update("Waiting for the cluster to answer");
      try (ApplicationResources resources = Applications.resources(application.toRunnerOptions());
          KafkaBrokers brokers = resources.brokers()) {
        snapshot = new SnapshotTaker(brokers, InstantSource.system(), progress::update).take(files);
      }
    }
    output.result(
        new Result(
            application.id(),
            files.toString(),
            snapshot.takenAt(),
            snapshot.bytes(),
            snapshot.inputs()),
        List.of(
            "%s holds application '%s' as of %s, in %d bytes."
                .formatted(
                    files,
                    application.id(),
                    Instant.ofEpochMilli(snapshot.takenAt()),
                    snapshot.bytes())));
    return 0;
  }
}
