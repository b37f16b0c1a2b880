package dev.millrace.benchmarks.harness;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordedFrame;
import jdk.jfr.consumer.RecordingFile;

/** Summarises a flight recording. */
final class TopFrames {
  private TopFrames() {}

  static String describe(Path recording) throws IOException {
    List<List<String>> java = new ArrayList<>();
    List<List<String>> natives = new ArrayList<>();
    for (RecordedEvent event : RecordingFile.readAllEvents(recording)) {
      String type = event.getEventType().getName();
      if (type.equals("jdk.ExecutionSample")) {
        java.add(stack(event));
      } else if (type.equals("jdk.NativeMethodSample")) {
        natives.add(stack(event));
      }
    }
    return "Profile "
        + recording
        + "\n"
        + top("Java, top frame", java, 20, stack -> stack.stream().limit(1))
        + top(
            "Java, nearest frame outside the JDK",
            java,
            20,
            stack -> stack.stream().filter(frame -> !frame.matches("(java|jdk|sun)\\..*")).limit(1))
        + top("Java, with callees", java, 40, stack -> stack.stream().distinct())
        + top("Native, waits included", natives, 8, stack -> stack.stream().limit(1));
  }

  private static List<String> stack(RecordedEvent event) {
    return event.getStackTrace().getFrames().stream()
        .map(RecordedFrame::getMethod)
        .map(method -> method.getType().getName() + "." + method.getName())
        .toList();
  }

  private static String top(
      String title,
      List<List<String>> stacks,
      int rows,
      Function<List<String>, Stream<String>> charged) {
    Map<String, Long> counts =
        stacks.stream()
            .flatMap(charged)
            .collect(Collectors.groupingBy(frame -> frame, Collectors.counting()));
    return counts.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(rows)
        .map(
            row ->
                String.format(
                    Locale.ROOT,
                    "  %5.1f%%  %s%n",
                    100.0 * row.getValue() / stacks.size(),
                    row.getKey()))
        .collect(Collectors.joining("", title + " (" + stacks.size() + " samples)\n", ""));
  }
}
