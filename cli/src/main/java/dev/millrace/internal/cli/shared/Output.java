package dev.millrace.internal.cli.shared;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.MillraceOptions;
import dev.millrace.internal.kafka.ClientSettings;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * This mixin has {@code --json}. Standard output gets a command's result and nothing else, so that
 * a script can parse it.
 */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class Output {
  static final String JSON = "--json";

  /** Names come from the cluster, and must not be able to steer a terminal. */
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}&&[^\\n]]");

  @Spec(Spec.Target.MIXEE)
  CommandSpec command;

  @Option(names = JSON, description = "Print the result, or the error, as one JSON object.")
  boolean json;

  /** Prints the command's result: the value under {@code --json}, and otherwise the lines. */
  public void result(Object value, List<String> lines) {
    if (json) {
      command.commandLine().getOut().println(toJson(value));
    } else {
      lines.forEach(line -> command.commandLine().getOut().println(printable(line)));
    }
  }

  /** Starts to show the progress of long work, on standard error. */
  public Progress progress() {
    return new Progress(command.commandLine().getErr());
  }

  /** Connects to the cluster that the options name, and says so if that takes long. */
  public ClientSettings connect(MillraceOptions options) {
    try (Progress progress = progress()) {
      progress.update("Waiting for the cluster to answer");
      return ClientSettings.of(options);
    }
  }

  static String printable(String text) {
    return CONTROL.matcher(text).replaceAll("?");
  }

  static String toJson(Object value) {
    try {
      // With only ASCII in it, the text is valid whatever the locale's encoding is.
      return JsonMapper.builder()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .build()
          .writerWithDefaultPrettyPrinter()
          .writeValueAsString(value);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
