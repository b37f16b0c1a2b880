package dev.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ManualTest {
  @Test
  void everyExampleIsDescribed() throws IOException {
    String page = Files.readString(Path.of("../docs/examples.md"));

    assertThat(Main.commandLine().getSubcommands().keySet())
        .allSatisfy(name -> assertThat(page).contains("\n## " + name + "\n"));
  }
}
