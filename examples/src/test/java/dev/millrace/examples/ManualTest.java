package dev.millrace.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The starter is compiled and tested here, so the code that the manual takes from it is too. */
class ManualTest {
  private static final Pattern JAVA = Pattern.compile("(?s)```java\n(.*?)```");

  @ParameterizedTest
  @ValueSource(strings = {"README.md", "docs/getting-started.md"})
  void everyJavaBlockIsPartOfTheStarter(String page) throws IOException {
    String starter =
        squeezed(
            read("starter/src/main/java/com/example/WordCount.java")
                + read("starter/src/test/java/com/example/WordCountTest.java"));

    assertThat(JAVA.matcher(read(page)).results().map(block -> squeezed(block.group(1))))
        .isNotEmpty()
        .allSatisfy(block -> assertThat(starter).contains(block));
  }

  @Test
  void everyExampleIsDescribed() throws IOException {
    String page = read("docs/examples.md");

    assertThat(Main.commandLine().getSubcommands().keySet())
        .allSatisfy(name -> assertThat(page).contains("\n## " + name + "\n"));
  }

  private static String read(String file) throws IOException {
    return Files.readString(Path.of("..").resolve(file));
  }

  private static String squeezed(String code) {
    return code.replaceAll("\\s", "");
  }
}
