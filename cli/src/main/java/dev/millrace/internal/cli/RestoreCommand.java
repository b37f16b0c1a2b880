package dev.millrace.internal.cli;

import dev.millrace.internal.cli.shared.ApplicationOptions;
import dev.millrace.internal.cli.shared.Confirmation;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.cli.shared.Progress;
import dev.millrace.internal.snapshot.Restore;
import dev.millrace.internal.snapshot.Snapshot;
import dev.millrace.internal.snapshot.SnapshotDirectory;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
    name = "restore",
    description = "Put a snapshot in the place of a stopped application, or make a new one of it.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class RestoreCommand implements Callable<Integer> {
  @Spec CommandSpec command;
  @Mixin ApplicationOptions application;
  @Mixin DirectoryOption directory;
  @Mixin OffsetOptions offsets;
  @Mixin Confirmation confirmation;
  @Mixin Output output;

  @Option(
      names = "--skipInputGaps",
      description =
          "Go on at a partition's first record if the snapshot's offset has been deleted.")
  boolean skipInputGaps;

  @Override
  public Integer call() throws IOException {
    Map<TopicPartition, Long> given = offsets.byPartition(command);
    SnapshotDirectory files = directory.open();
    Snapshot snapshot;
    try (Progress progress = output.progress()) {
      snapshot =
          files.verify(
              part -> progress.update("Checking the snapshot: %d%%".formatted((int) (100 * part))));
    }
    new RewindDialogue(application, confirmation, output)
        .hold(
            brokers -> new Restore(brokers, files, snapshot, given, skipInputGaps),
            "Application '%s' gets the state that '%s' had at %s:"
                .formatted(
                    application.id(),
                    snapshot.applicationId(),
                    Instant.ofEpochMilli(snapshot.takenAt())),
            "Application '%s' was restored. Start it to go on.".formatted(application.id()));
    return 0;
  }
}
