package dev.millrace.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Holds what the command did as a process of its own. No run may print a stack trace. */
record CommandRun(int code, String out, String err) {
  /** Runs it with no terminal. Its standard input stays open, so reading that would hang. */
  static CommandRun of(List<String> args) throws IOException, InterruptedException {
    return run(null, args);
  }

  /** Runs it as if at a terminal, where this line is typed. */
  static CommandRun answering(String answer, List<String> args)
      throws IOException, InterruptedException {
    return run(answer, args);
  }

  private static CommandRun run(@Nullable String answer, List<String> args)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.add("-Dmillrace.terminal=" + (answer != null));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(args);
    Path out = Files.createTempFile("millrace-out", ".txt");
    Path err = Files.createTempFile("millrace-err", ".txt");
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      if (answer != null) {
        process.getOutputStream().write((answer + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
      }
      assertThat(process.waitFor(3, TimeUnit.MINUTES)).as("%s has ended", args).isTrue();
      CommandRun run =
          new CommandRun(process.exitValue(), Files.readString(out), Files.readString(err));
      assertThat(run.err()).doesNotContain("\tat ");
      return run;
    } finally {
      process.destroyForcibly();
      Files.delete(out);
      Files.delete(err);
    }
  }

  CommandRun exits(int expected) {
    assertThat(code).as("The exit code of %s", this).isEqualTo(expected);
    return this;
  }

  JsonNode json() throws IOException {
    return new ObjectMapper().readTree(out);
  }
}
