package dev.millrace.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.apache.beam.sdk.testing.LargeKeys;
import org.apache.beam.sdk.testing.NeedsRunner;
import org.apache.beam.sdk.testing.UsesExternalService;
import org.apache.beam.sdk.testing.UsesJavaExpansionService;
import org.apache.beam.sdk.testing.UsesPythonExpansionService;
import org.apache.beam.sdk.testing.UsesSdkHarnessEnvironment;
import org.junit.experimental.categories.Category;
import org.junit.jupiter.api.Assertions;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.Request;
import org.junit.runner.Result;
import org.junit.runner.manipulation.Filter;

/** Finds and runs the JUnit 4 tests in Beam's own test jar. */
final class BeamSuite {
  /** These need another process, another language, or Google's libraries. */
  private static final List<Class<?>> INAPPLICABLE =
      List.of(
          UsesExternalService.class,
          UsesSdkHarnessEnvironment.class,
          UsesJavaExpansionService.class,
          UsesPythonExpansionService.class,
          LargeKeys.Above100MB.class);

  private static final long PATIENCE_SECONDS = 1200;

  /** One of Beam's tests. */
  record Case(Class<?> type, Description description) {
    String name() {
      return type.getName().substring(type.getPackageName().length() + 1)
          + "."
          + description.getMethodName();
    }

    boolean isIn(Class<?> category) {
      return Stream.of(
              description.getAnnotation(Category.class), type.getAnnotation(Category.class))
          .filter(Objects::nonNull)
          .flatMap(categories -> Arrays.stream(categories.value()))
          .anyMatch(category::isAssignableFrom);
    }

    /** Fails unless the test ran, and passed. */
    void run() {
      Result result =
          Assertions.assertTimeoutPreemptively(
              java.time.Duration.ofSeconds(PATIENCE_SECONDS),
              () ->
                  new JUnitCore()
                      .run(
                          Request.aClass(type)
                              .filterWith(new OneMethod(description.getMethodName()))));
      if (!result.wasSuccessful()) {
        throw new AssertionError(name(), result.getFailures().get(0).getException());
      }
      assertThat(result.getRunCount() - result.getAssumptionFailureCount()).as(name()).isPositive();
    }
  }

  /** Lets a method through, with each of its parameters if it has any. */
  private static final class OneMethod extends Filter {
    private final String method;

    OneMethod(String method) {
      this.method = method;
    }

    @Override
    public boolean shouldRun(Description test) {
      return test.isTest()
          ? method.equals(test.getMethodName())
              || String.valueOf(test.getMethodName()).startsWith(method + "[")
          : test.getChildren().stream().anyMatch(this::shouldRun);
    }

    @Override
    public String describe() {
      return method;
    }
  }

  private BeamSuite() {}

  /** Every test that needs a runner and applies to this one, by name. */
  static List<Case> cases() throws Exception {
    Class<?> anchor = org.apache.beam.sdk.transforms.FlattenTest.class;
    Path jar = Path.of(anchor.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<Case> cases = new ArrayList<>();
    try (JarFile entries = new JarFile(jar.toFile())) {
      for (JarEntry entry : Collections.list(entries.entries())) {
        if (entry.getName().matches(".*Test(\\$[A-Za-z]\\w*)?\\.class")) {
          String name = entry.getName().replace('/', '.').replaceAll("\\.class$", "");
          addCases(name, anchor.getClassLoader(), cases);
        }
      }
    }
    cases.removeIf(each -> !each.isIn(NeedsRunner.class));
    cases.removeIf(each -> INAPPLICABLE.stream().anyMatch(each::isIn));
    cases.sort(Comparator.comparing(Case::name));
    return cases;
  }

  private static void addCases(String className, ClassLoader loader, List<Case> cases)
      throws ClassNotFoundException {
    try {
      Class<?> type = Class.forName(className, false, loader);
      for (Method method : type.getMethods()) {
        if (method.isAnnotationPresent(org.junit.Test.class)
            && !Modifier.isAbstract(type.getModifiers())) {
          cases.add(
              new Case(
                  type,
                  Description.createTestDescription(
                      type, method.getName(), method.getAnnotations())));
        }
      }
    } catch (LinkageError e) {
      // It needs a library that is kept off the classpath, or is for an older Beam. The callers
      // assert the counts.
      return;
    }
  }
}
