package dev.millrace.internal.cli;

import dev.millrace.internal.cli.inspect.Description;
import dev.millrace.internal.cli.inspect.DescriptionText;
import dev.millrace.internal.cli.inspect.StoredApplication;
import dev.millrace.internal.cli.shared.ApplicationOptions;
import dev.millrace.internal.cli.shared.Output;
import dev.millrace.internal.cli.shared.Progress;
import dev.millrace.internal.cluster.Cluster;
import dev.millrace.internal.kafka.ClientSettings;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "describe",
    description = "Show an application's steps, lag, watermarks, what holds them, and state sizes.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DescribeCommand implements Runnable {
  @Mixin ApplicationOptions application;
  @Mixin Output output;

  @Override
  public void run() {
    Description description = describe();
    output.result(description, DescriptionText.of(description));
  }

  private Description describe() {
    ClientSettings clients = output.connect(application.toRunnerOptions());
    try (Progress progress = output.progress();
        Cluster cluster = new Cluster(clients.admin());
        StoredApplication stored = StoredApplication.open(application.id(), cluster, clients)) {
      progress.update("Reading the application's progress, offsets and sizes");
      return Description.of(stored.standing(), cluster);
    }
  }
}
