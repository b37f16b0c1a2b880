package dev.millrace.internal.cli;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

/** This mixin has the option that says where single partitions of the inputs go on. */
final class OffsetOptions {
  private static final Pattern PARTITION = Pattern.compile("(.+):(\\d{1,9})");

  @Option(
      names = "--offset",
      paramLabel = "TOPIC:PARTITION=OFFSET",
      description = "Where one partition of an input goes on. May be repeated.")
  Map<String, Long> offsets = new LinkedHashMap<>();

  Map<TopicPartition, Long> byPartition(CommandSpec command) {
    Map<TopicPartition, Long> found = new LinkedHashMap<>();
    offsets.forEach(
        (name, offset) -> {
          Matcher parts = PARTITION.matcher(name);
          if (!parts.matches()) {
            throw new ParameterException(
                command.commandLine(),
                "--offset=%s=%d is not of the form TOPIC:PARTITION=OFFSET."
                    .formatted(name, offset));
          }
          found.put(new TopicPartition(parts.group(1), Integer.parseInt(parts.group(2))), offset);
        });
    return found;
  }
}
