package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a main class in a JVM of its own, for what is fixed when a JVM starts. */
final class ChildJvm {
  private ChildJvm() {}

  /** Returns all that it printed. The flags may not set the class path. */
  static String run(
      Path directory, String classPath, List<String> flags, Class<?> main, String... args)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(List.of(tool("java"), "-XX:TieredStopAtLevel=1", "-cp", classPath));
    command.addAll(flags);
    command.add(main.getName());
    command.addAll(List.of(args));
    return run(directory, command);
  }

  static String run(Path directory, List<String> command) throws IOException, InterruptedException {
    Path output = Files.createTempFile(directory, "output", ".txt");
    Process process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      boolean ended = process.waitFor(3, TimeUnit.MINUTES);
      String text = Files.readString(output);
      assertThat(ended && process.exitValue() == 0)
          .withFailMessage(
              "It did not end well: %s", text.substring(Math.max(0, text.length() - 8_000)))
          .isTrue();
      return text;
    } finally {
      process.destroyForcibly();
    }
  }

  static String tool(String name) {
    return Path.of(System.getProperty("java.home"), "bin", name).toString();
  }
}
