package dev.millrace.internal.flow;

import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Shuffle;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.plan.Step;
import dev.millrace.internal.plan.ViewSpec;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.beam.sdk.state.TimeDomain;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.reflect.DoFnSignature;
import org.apache.beam.sdk.transforms.reflect.DoFnSignatures;
import org.apache.beam.sdk.transforms.windowing.FixedWindows;
import org.apache.beam.sdk.transforms.windowing.GlobalWindows;
import org.apache.beam.sdk.transforms.windowing.Sessions;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.transforms.windowing.WindowFn;

/**
 * Says which sources a source is aligned with: those that feed a step, together with it, whose
 * state is freed by the watermark. The sources of a main input are also aligned with those of a
 * windowed side input. The reverse does not hold, since elements wait until the side input is
 * ahead.
 */
final class AlignmentGroups {
  private final Plan plan;
  private final Map<String, Map<String, Long>> leads = new HashMap<>();

  AlignmentGroups(Plan plan) {
    this.plan = plan;
    for (Stage stage : plan.stages()) {
      if (stage.steps().get(0) instanceof Step.Receiving first && keepsUntilTheWatermark(first)) {
        Set<String> sources = sources(plan.senders(first.shuffle()));
        align(sources, sources, windowMillis(first.shuffle()));
      }
      stage.steps().stream()
          .flatMap(step -> step.views().stream())
          .filter(ViewSpec::expires)
          .forEach(
              view -> align(sources(List.of(stage)), sources(plan.senders(view.shuffle())), 0));
    }
  }

  /**
   * Returns the ids of the stages that a stage is aligned with, each with the milliseconds by which
   * the stage may lead it at no cost.
   */
  Map<String, Long> leadsOf(Stage stage) {
    return leads.getOrDefault(stage.id(), Map.of());
  }

  private void align(Set<String> sources, Set<String> others, long leadMillis) {
    for (String source : sources) {
      Map<String, Long> ofSource = leads.computeIfAbsent(source, unused -> new TreeMap<>());
      others.forEach(other -> ofSource.merge(other, leadMillis, Math::min));
    }
  }

  /** Returns the stages with a stream of their own, among these and all that feed them. */
  private Set<String> sources(Collection<Stage> stages) {
    Set<String> sources = new TreeSet<>();
    Set<String> seen = new HashSet<>();
    Deque<Stage> open = new ArrayDeque<>(stages);
    for (Stage stage; (stage = open.poll()) != null; ) {
      if (seen.add(stage.id())) {
        if (!stage.topics().isEmpty()
            || stage.steps(Step.Splittable.class).stream().anyMatch(Step.Splittable::emitsUnits)) {
          sources.add(stage.id());
        }
        stage.shuffle().map(plan::senders).ifPresent(open::addAll);
      }
    }
    return sources;
  }

  private static boolean keepsUntilTheWatermark(Step.Receiving step) {
    boolean windowed = !(step.shuffle().windowing().getWindowFn() instanceof GlobalWindows);
    if (step instanceof Step.Stateful stateful) {
      return windowed || followsEventTime(stateful.fn().fn());
    }
    return windowed && (step instanceof Step.Group || step instanceof Step.Reduce);
  }

  private static boolean followsEventTime(DoFn<?, ?> fn) {
    DoFnSignature signature = DoFnSignatures.signatureForDoFn(fn);
    return signature.processElement().requiresTimeSortedInput()
        || signature.timerDeclarations().values().stream()
            .map(timer -> DoFnSignatures.getTimerSpecOrThrow(timer, fn))
            .anyMatch(spec -> spec.getTimeDomain() == TimeDomain.EVENT_TIME)
        || signature.timerFamilyDeclarations().values().stream()
            .map(family -> DoFnSignatures.getTimerFamilySpecOrThrow(family, fn))
            .anyMatch(spec -> spec.getTimeDomain() == TimeDomain.EVENT_TIME);
  }

  /** A window's worth of each input is kept anyway, so a lead within it is not worth a pause. */
  private static long windowMillis(Shuffle shuffle) {
    WindowFn<?, ?> windows = shuffle.windowing().getWindowFn();
    if (windows instanceof FixedWindows fixed) {
      return fixed.getSize().getMillis();
    } else if (windows instanceof SlidingWindows sliding) {
      return sliding.getPeriod().getMillis();
    }
    return windows instanceof Sessions sessions ? sessions.getGapDuration().getMillis() : 0;
  }
}
