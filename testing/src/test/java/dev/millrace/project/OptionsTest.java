package dev.millrace.project;

import dev.millrace.MillraceOptions;
import java.beans.Introspector;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.beam.sdk.options.Description;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.junit.jupiter.api.Test;

class OptionsTest {
  private static final String PAGE = "docs/options.md";
  private static final String HEAD = "| Option | Value | Meaning |\n|---|---|---|\n";
  private static final Map<Class<?>, String> VALUES =
      Map.of(
          String.class, "text",
          Integer.class, "number",
          int.class, "number",
          long.class, "number",
          boolean.class, "flag",
          List.class, "list",
          Map.class, "JSON");

  @Test
  void theTableHasEachOptionWithItsHelpAndDefault()
      throws IOException, ReflectiveOperationException {
    MillraceOptions defaults = PipelineOptionsFactory.as(MillraceOptions.class);
    Map<String, String> rows = new TreeMap<>();
    for (Method getter : MillraceOptions.class.getDeclaredMethods()) {
      if (getter.getName().startsWith("get")) {
        String name = Introspector.decapitalize(getter.getName().substring("get".length()));
        Object value = getter.invoke(defaults);
        rows.put(
            name,
            "| `--%s` | %s | %s%s |\n"
                .formatted(
                    name,
                    VALUES.get(getter.getReturnType()),
                    getter
                        .getAnnotation(Description.class)
                        .value()
                        .replaceAll("--\\w+|\\{.*}", "`$0`"),
                    value instanceof Number ? " The default is " + value + "." : ""));
      }
    }

    String page = Project.read(PAGE);
    int start = page.indexOf(HEAD) + HEAD.length();
    int end = page.indexOf("\n\n", start - 1) + 1;
    Project.checkFile(
        PAGE, page.substring(0, start) + String.join("", rows.values()) + page.substring(end));
  }
}
