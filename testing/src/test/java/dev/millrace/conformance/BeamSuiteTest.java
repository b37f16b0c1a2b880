package dev.millrace.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.TestMillraceRunner;
import dev.millrace.testing.support.SharedBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.beam.sdk.testing.UsesTestStream;
import org.apache.beam.sdk.testing.ValidatesRunner;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Beam's own tests, under {@link TestMillraceRunner}. */
class BeamSuiteTest {
  private static final String SLOW = "ViewTest.testTriggeredLatestSingleton";

  /** Every ValidatesRunner test that is not run, with the reason. */
  private static final Map<String, String> LEFT_OUT =
      Map.of(
          "PDoneTest.testEmptyTransform",
          "Beam itself ignores it.",
          "SplittableDoFnTest.testLateData",
          "Beam itself ignores it.",
          SLOW,
          "It makes 100 calls that sleep for 10 s each. The long profile runs it on the broker.");

  private static final Set<String> CORE_CLASSES =
      Set.of("FlattenTest", "ValuesTest", "CreateTest", "MapViewTest", "ViewTest");

  @TempDir static Path temporary;

  private static List<BeamSuite.Case> all;

  @BeforeAll
  static void findTests() throws Exception {
    all = BeamSuite.cases();
  }

  @TestFactory
  Stream<DynamicTest> validatesRunnerOnTheTestDriver() {
    return run(validatesRunner(), 393);
  }

  /** One of them sleeps for 15 s in a single call, which needs the longer timeout. */
  @Tag("long")
  @TestFactory
  Stream<DynamicTest> validatesRunnerOnTheBroker() {
    return run(
        validatesRunner().filter(c -> !c.isIn(UsesTestStream.class)),
        349,
        broker(),
        "--shufflePartitions=3",
        "--transactionTimeoutSeconds=60");
  }

  @Tag("long")
  @TestFactory
  Stream<DynamicTest> theSlowOneOnTheBroker() {
    return run(
        all.stream().filter(c -> c.name().equals(SLOW)),
        1,
        broker(),
        "--shufflePartitions=3",
        "--transactionTimeoutSeconds=60",
        "--streamThreads=3");
  }

  private static String broker() {
    return "--bootstrapServers=" + SharedBroker.bootstrapServers();
  }

  private static Stream<BeamSuite.Case> validatesRunner() {
    List<BeamSuite.Case> suite = all.stream().filter(c -> c.isIn(ValidatesRunner.class)).toList();
    assertThat(suite).hasSize(396).map(BeamSuite.Case::name).containsAll(LEFT_OUT.keySet());
    return suite.stream().filter(c -> !LEFT_OUT.containsKey(c.name()));
  }

  @TestFactory
  Stream<DynamicTest> needsRunnerOfTheCoreTransforms() {
    return run(
        all.stream()
            .filter(c -> !c.isIn(ValidatesRunner.class))
            .filter(c -> CORE_CLASSES.contains(c.type().getSimpleName())),
        19);
  }

  /** {@code -Dbeam.only=REGEX} narrows a run, after the count has been checked. */
  private static Stream<DynamicTest> run(Stream<BeamSuite.Case> cases, int count, String... flags) {
    List<BeamSuite.Case> chosen = cases.toList();
    assertThat(chosen.size()).isEqualTo(count);
    String options =
        Stream.concat(
                Stream.of("--runner=TestMillraceRunner", "--tempLocation=" + temporary),
                Stream.of(flags))
            .collect(Collectors.joining("\",\"", "[\"", "\"]"));
    java.util.regex.Pattern only =
        java.util.regex.Pattern.compile(System.getProperty("beam.only", ""));
    return chosen.stream()
        .filter(each -> only.matcher(each.name()).find())
        .map(each -> DynamicTest.dynamicTest(each.name(), () -> each.run(options)));
  }
}
