package dev.millrace.examples.watch;

import dev.millrace.MillraceOptions;
import dev.millrace.examples.support.ExampleCommand;
import dev.millrace.examples.support.TextClient;
import dev.millrace.examples.support.UserError;
import dev.millrace.examples.support.Workspace;
import org.apache.beam.sdk.Pipeline;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs {@link TrafficPipeline} on made-up clicks until it is stopped, with the status page on. */
@Command(
    name = "watch",
    description = "Keeps running on generated clicks, with the status page on. Ctrl-C stops it.")
public final class WatchCommand extends ExampleCommand {
  @Option(
      names = "--statusPort",
      paramLabel = "PORT",
      defaultValue = "${env:EXAMPLE_STATUS_PORT:-8080}",
      description = "The status page's port. By default 8080.")
  int statusPort;

  @Option(
      names = "--statusHost",
      paramLabel = "ADDRESS",
      defaultValue = "${env:EXAMPLE_STATUS_HOST:-127.0.0.1}",
      description = "The address that it listens on. By default 127.0.0.1.")
  String statusHost = "";

  @Option(
      names = "--applicationId",
      paramLabel = "ID",
      defaultValue = "${env:EXAMPLE_APPLICATION_ID}",
      description =
          "Instances with the same id and broker share the work, and leave their topics behind. By"
              + " default a new id.")
  @Nullable String applicationId;

  @Option(
      names = "--instanceId",
      paramLabel = "NAME",
      defaultValue = "${env:EXAMPLE_INSTANCE_ID}",
      description = "A name under which this instance keeps its tasks through a restart.")
  @Nullable String instanceId;

  @Option(
      names = "--stateDir",
      paramLabel = "DIRECTORY",
      defaultValue = "${env:EXAMPLE_STATE_DIR}",
      description = "A lasting directory for state. By default a temporary one.")
  @Nullable String stateDir;

  @Override
  protected @Nullable String sharedId() {
    return applicationId;
  }

  @Override
  protected void run(Workspace workspace) {
    if (statusPort == 0) {
      throw new UserError("Give --statusPort a port of your own choice, not 0.");
    }
    if (applicationId == null && (instanceId != null || stateDir != null)) {
      throw new UserError(
          "--instanceId and --stateDir are for a later start, so give --applicationId too.");
    }
    String clicks = workspace.cluster().createTopic("clicks", 4);
    String traffic = workspace.cluster().createTopic("traffic", 1);
    Pipeline pipeline =
        workspace.newPipeline("--statusPort=" + statusPort, "--statusHost=" + statusHost);
    MillraceOptions options = pipeline.getOptions().as(MillraceOptions.class);
    options.setInstanceId(instanceId);
    if (stateDir != null) {
      options.setStateDir(stateDir);
    }
    TrafficPipeline.build(pipeline, workspace.cluster().bootstrapServers(), clicks, traffic);

    TextClient client = workspace.client(traffic);
    workspace.start(pipeline);
    out().printf("Watch it at http://%s:%d/ and stop it with Ctrl-C.%n", statusHost, statusPort);
    Clicks generator = new Clicks(client, clicks);
    while (true) {
      workspace.checkRunning();
      generator.sendDue();
      client.poll().forEach(out()::println);
    }
  }
}
