package dev.millrace.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The files of the repository, as seen from a module's tests. */
final class Project {
  static final Path ROOT = Path.of("..");
  private static final List<String> MODULES =
      List.of(
          "state",
          "translator",
          "engine",
          "streams",
          "control",
          "kafka-compat",
          "connector",
          "micrometer",
          "joins",
          "registry",
          "protobuf",
          "spring-boot-starter",
          "testing");

  private Project() {}

  /** The names of the top-level classes in the jars that users get. */
  static List<String> classNames() throws IOException {
    return classNames(MODULES);
  }

  /** Returns the names of the top-level classes in the jars of these modules. */
  static List<String> classNames(List<String> modules) throws IOException {
    List<String> names = new ArrayList<>();
    for (String module : modules) {
      Path sources = ROOT.resolve(module).resolve("src/main/java");
      try (Stream<Path> files = Files.walk(sources)) {
        files
            .map(file -> sources.relativize(file).toString().replace(File.separatorChar, '.'))
            .filter(name -> name.endsWith(".java") && !name.endsWith("package-info.java"))
            .forEach(name -> names.add(name.substring(0, name.lastIndexOf('.'))));
      }
    }
    return names.stream().sorted().toList();
  }

  /** The README, and then the pages under docs. */
  static List<String> pages() throws IOException {
    try (Stream<Path> files = Files.list(ROOT.resolve("docs"))) {
      return Stream.concat(
              Stream.of("README.md"),
              files.map(file -> "docs/" + file.getFileName()).filter(name -> name.endsWith(".md")))
          .toList();
    }
  }

  static String read(String name) throws IOException {
    return Files.readString(ROOT.resolve(name)).replace("\r", "");
  }

  /** Fails unless the file has this text, or writes it if given {@code -Drewrite}. */
  static void checkFile(String name, String text) throws IOException {
    Path file = ROOT.resolve(name);
    if (Boolean.getBoolean("rewrite")) {
      Files.writeString(file, text);
    }
    assertThat(file)
        .as("If this change is meant, run the test with -Drewrite and commit %s", name)
        .hasContent(text);
  }
}
