package dev.millrace.internal.sql.command;

import dev.millrace.Describe;
import dev.millrace.internal.cli.shared.Commands;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.Pipeline;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import picocli.CommandLine.Unmatched;

/** Runs one instance of the application that a file of SQL describes, until that ends. */
@Command(
    name = "millrace sql",
    description = "Runs a file of Beam SQL statements as one application.",
    customSynopsis =
        "millrace sql FILE --applicationId=ID [--bootstrapServers=SERVERS] [OPTION]...",
    footer = "%nEvery other option is the runner's, in the form --name=value: see docs/options.md.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class SqlCommand implements Runnable {
  @Parameters(index = "0", paramLabel = "FILE", description = "The statements.")
  Path file;

  @Option(names = "--dryRun", description = "Check the file and print its plan, with no cluster.")
  boolean dryRun;

  @Unmatched List<String> options = new ArrayList<>();
  @Spec CommandSpec spec;

  public static void main(String[] args) {
    // The other commands are quiet, but an application that runs for months needs its log.
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.dev.millrace", "info");
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.showDateTime", "true");
    System.getProperties()
        .putIfAbsent("org.slf4j.simpleLogger.dateTimeFormat", "yyyy-MM-dd HH:mm:ss");
    System.exit(Commands.execute(new SqlCommand(), args));
  }

  @Override
  public void run() {
    Pipeline pipeline = Script.pipeline(file.toString(), SqlFile.read(file), options);
    if (dryRun) {
      spec.commandLine().getOut().println(Describe.text(pipeline));
      return;
    }
    try {
      pipeline.run().waitUntilFinish();
    } catch (Pipeline.PipelineExecutionException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }
}
