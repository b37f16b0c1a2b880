package dev.millrace.internal.cli;

import dev.millrace.internal.snapshot.SnapshotDirectory;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import picocli.CommandLine.Option;

/** This mixin has the option that names a snapshot's directory. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DirectoryOption {
  @Option(
      names = "--directory",
      required = true,
      paramLabel = "DIR",
      description = "The snapshot's directory: a path, or a URL of one of Beam's file systems.")
  String name;

  @Option(
      names = "--fileSystemOption",
      paramLabel = "NAME=VALUE",
      description =
          "A pipeline option of that file system, such as awsRegion=eu-west-1. May be repeated.")
  Map<String, String> options = new LinkedHashMap<>();

  SnapshotDirectory open() {
    if (name.isBlank()) {
      throw new IllegalArgumentException("--directory is empty.");
    }
    String[] args =
        options.entrySet().stream()
            .map(each -> "--" + each.getKey() + "=" + each.getValue())
            .toArray(String[]::new);
    FileSystems.setDefaultPipelineOptions(PipelineOptionsFactory.fromArgs(args).create());
    return new SnapshotDirectory(name);
  }
}
