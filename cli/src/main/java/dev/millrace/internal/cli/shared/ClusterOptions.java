package dev.millrace.internal.cli.shared;

import dev.millrace.MillraceOptions;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** This mixin has the options that say how to reach a cluster. They are those of the runner. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class ClusterOptions {
  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(
      names = "--bootstrapServers",
      paramLabel = "HOST:PORT",
      description = "The Kafka cluster. May be left out if the properties file names it.")
  @Nullable String servers;

  @Option(
      names = "--kafkaPropertiesFile",
      paramLabel = "FILE",
      description = "The application's file of Kafka settings, such as those of SASL and TLS.")
  @Nullable String propertiesFile;

  @Option(
      names = "--kafkaSettings",
      paramLabel = "JSON",
      description = "Kafka settings as a JSON object. Secrets are refused here.")
  @Nullable String settings;

  /** Returns new options of the runner, in which only these are set. */
  public MillraceOptions toRunnerOptions() {
    if (servers == null && propertiesFile == null && settings == null) {
      throw new ParameterException(
          command.commandLine(), "Missing required option: '--bootstrapServers=HOST:PORT'");
    }
    List<String> args = new ArrayList<>();
    if (settings != null) {
      args.add("--kafkaSettings=" + settings);
    }
    MillraceOptions options =
        PipelineOptionsFactory.fromArgs(args.toArray(String[]::new)).as(MillraceOptions.class);
    options.setBootstrapServers(servers);
    options.setKafkaPropertiesFile(propertiesFile);
    return options;
  }
}
