package dev.millrace.internal.cli.shared;

import dev.millrace.MillraceOptions;
import dev.millrace.internal.runner.ControlOptions;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** This mixin has the options that name one application, and its cluster. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ApplicationOptions {
  @Option(
      names = "--applicationId",
      required = true,
      paramLabel = "ID",
      description = "The application.")
  String id;

  @Mixin ClusterOptions cluster;

  public String id() {
    return id;
  }

  /**
   * Returns new options of the runner, in which only these are set. {@code ClientSettings.of}
   * connects with them.
   *
   * @throws IllegalArgumentException if the id could not be an application's
   */
  public MillraceOptions toRunnerOptions() {
    MillraceOptions options = cluster.toRunnerOptions();
    options.setApplicationId(id);
    ControlOptions.applicationId(options);
    return options;
  }
}
