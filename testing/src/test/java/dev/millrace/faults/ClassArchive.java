package dev.millrace.faults;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * Lets child JVMs map their libraries' classes from one file, since loading them is most of a
 * start. Until the file is built, each JVM lists the classes that it loads.
 */
final class ClassArchive {
  private final Path directory;
  private final List<Path> lists = new CopyOnWriteArrayList<>();
  private volatile List<String> built = List.of();

  ClassArchive(Path directory) {
    this.directory = directory;
  }

  /** Returns the options for one JVM. */
  List<String> jvmOptions() {
    if (!built.isEmpty()) {
      return built;
    }
    Path list = directory.resolve(UUID.randomUUID() + ".classes");
    lists.add(list);
    return List.of("-XX:DumpLoadedClassList=" + list);
  }

  /** Archives the classes that have been loaded so far. */
  void build() throws IOException, InterruptedException {
    Set<String> classes = new LinkedHashSet<>();
    for (Path list : lists.stream().filter(Files::exists).toList()) {
      List<String> lines = Files.readAllLines(list);
      // The last line may be half written, and the ids of several lists would clash.
      lines.subList(0, Math.max(0, lines.size() - 1)).stream()
          .filter(line -> !line.contains(" source: "))
          .forEach(line -> classes.add(line.replaceFirst(" id: \\d+$", "")));
    }
    // An archive takes only jars, and they must begin the class path.
    List<String> path =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .sorted(Comparator.comparing(entry -> !entry.endsWith(".jar")))
            .toList();
    List<String> jars = path.stream().filter(entry -> entry.endsWith(".jar")).toList();
    String archive = "-XX:SharedArchiveFile=" + directory.resolve("classes.jsa");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xshare:dump", "-XX:+UseSerialGC", archive));
    command.add("-XX:SharedClassListFile=" + Files.write(directory.resolve("classes"), classes));
    command.addAll(List.of("-cp", String.join(File.pathSeparator, jars)));
    Path log = directory.resolve("classes.log");
    Process dump =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    if (dump.waitFor() != 0) {
      throw new AssertionError("The classes could not be archived. See " + log);
    }
    built = List.of(archive, "-cp", String.join(File.pathSeparator, path));
  }
}
