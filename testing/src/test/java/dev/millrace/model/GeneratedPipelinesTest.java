package dev.millrace.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.Triggers;
import dev.millrace.testing.internal.driver.DriverRun;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import org.apache.beam.runners.direct.DirectOptions;
import org.apache.beam.runners.direct.DirectRunner;
import org.apache.beam.sdk.Pipeline;

class GeneratedPipelinesTest {
  @Provide
  Arbitrary<Scenario> scenarios() {
    return Scenario.withBranches(Branch.any(), 6);
  }

  @Property(tries = 5, seed = "1", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void everyPaneIsTheDirectRunners(@ForAll("scenarios") Scenario scenario) {
    Pipeline reference = Runs.pipeline(DirectRunner.class);
    reference.getOptions().as(DirectOptions.class).setTargetParallelism(1);
    List<Seen<?>> expected = scenario.applyTo(scenario.script().end().in(reference));
    reference.run().waitUntilFinish();

    Pipeline pipeline = Runs.pipeline();
    List<Seen<?>> actual = scenario.applyTo(scenario.script().in(pipeline));
    try (DriverRun run = Runs.play(pipeline)) {
      if (scenario.branches().stream().noneMatch(b -> b.windows() == Branch.Windows.GLOBAL)) {
        assertThat(Runs.rows(run)).as("rows once all windows have expired").isEmpty();
      }
      Runs.finish(run);
      assertThat(Runs.rows(run)).as("rows at the end").isEmpty();
    }

    for (int index = 0; index < actual.size(); index++) {
      assertThat(actual.get(index).panes())
          .as("%s", scenario.branches().get(index))
          .containsExactlyElementsOf(expected.get(index).panes());
    }
  }

  @Tag("long")
  @Property(tries = 60, seed = "2", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void everyPaneOfManyMoreIsTheDirectRunners(@ForAll("scenarios") Scenario scenario) {
    everyPaneIsTheDirectRunners(scenario);
  }

  @Provide
  Arbitrary<Scenario> onTheDirectPath() {
    Arbitrary<Branch> branch =
        Branch.of(
            Arbitraries.of(Branch.Windows.FIXED, Branch.Windows.SHIFTED, Branch.Windows.SLIDING),
            Arbitraries.of(Aggregation.GROUP, Aggregation.SUM, Aggregation.SUM_OF_SUMS));
    return Scenario.withBranches(branch.map(any -> any.with(Branch.Firing.DEFAULT)), 3);
  }

  @Property(tries = 8, seed = "3", shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
  void theDirectWindowPathAgreesWithReduceFnRunner(@ForAll("onTheDirectPath") Scenario scenario) {
    List<Branch> equivalents =
        scenario.branches().stream().map(b -> b.with(Branch.Firing.AT_EACH_WATERMARK)).toList();

    assertThat(outcome(scenario, true))
        .isEqualTo(outcome(new Scenario(scenario.moves(), equivalents), false));
  }

  /** The panes that have fired, and the elements that were dropped, before the stream ends. */
  private static List<Object> outcome(Scenario scenario, boolean direct) {
    Pipeline pipeline = Runs.pipeline();
    List<Seen<?>> outputs = scenario.applyTo(scenario.script().in(pipeline));
    assertThat(Runs.plan(pipeline).steps(Step.Receiving.class))
        .filteredOn(step -> !(step instanceof Step.Relay))
        .isNotEmpty()
        .allMatch(step -> Triggers.isDirect(step.shuffle().windowing()) == direct);
    try (DriverRun run = Runs.play(pipeline)) {
      assertThat(Runs.rows(run)).isEmpty();
      return List.of(
          outputs.stream().map(Seen::panes).toList(), Runs.dropped(run.host().metrics(), "Branch"));
    }
  }
}
