package dev.millrace.project;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PublicApiTest {
  private static final String HEADER =
      "# All that users can call. PublicApiTest checks this file, and rewrites it if given -Drewrite.";

  @Test
  void thePublicApiIsTheListedOne() throws IOException, ClassNotFoundException {
    Project.checkFile("config/public-api.txt", HEADER + "\n" + String.join("\n", api()) + "\n");
  }

  @Test
  void noPublicTypeShowsAnInternalOne() throws IOException, ClassNotFoundException {
    assertThat(api()).isNotEmpty().noneMatch(line -> line.matches(".*\\.internals?\\..*"));
  }

  private static List<String> api() throws IOException, ClassNotFoundException {
    List<String> lines = new ArrayList<>();
    for (String name : Project.classNames()) {
      if (name.startsWith("dev.millrace.") && !name.contains(".internal.")) {
        add(Class.forName(name, false, PublicApiTest.class.getClassLoader()), lines);
      }
    }
    return lines;
  }

  private static void add(Class<?> type, List<String> lines) {
    if (!isVisible(type.getModifiers())) {
      return;
    }
    lines.add("");
    lines.add(type.toGenericString());
    Stream.concat(Stream.of(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
        .filter(parent -> parent != Object.class)
        .filter(Objects::nonNull)
        .map(Type::getTypeName)
        .forEach(parent -> lines.add("  is " + parent));
    Stream.<Member[]>of(
            type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
        .flatMap(Stream::of)
        .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
        .sorted(Comparator.comparing(Member::getName).thenComparing(PublicApiTest::signature))
        .forEach(member -> lines.add("  " + signature(member)));
    Stream.of(type.getDeclaredClasses())
        .sorted(Comparator.comparing(Class::getName))
        .forEach(nested -> add(nested, lines));
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  private static String signature(Member member) {
    String full =
        member instanceof Executable code
            ? code.toGenericString()
            : ((Field) member).toGenericString();
    return full.replace(member.getDeclaringClass().getName() + ".", "")
        .replaceAll("java\\.lang\\.|synchronized ", "");
  }
}
