package dev.millrace.internal.status;

import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.runtime.LongCall;
import dev.millrace.internal.status.Finding.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds what is wrong with this instance, which only it can know. */
final class InstanceDiagnosis {
  private static final int MOST_FRAMES = 40;

  private InstanceDiagnosis() {}

  /**
   * Returns the findings of this round of the conditions.
   *
   * @param source what runs, or null during the start
   */
  static List<Finding> of(
      @Nullable StatusSource source, List<WorkProgress.Report> work, Conditions conditions) {
    List<Finding> findings = new ArrayList<>();
    for (WorkProgress.Report report : work) {
      if (report.idleSeconds() >= TaskDiagnosis.PATIENCE) {
        findings.add(
            new Finding(
                Level.WARNING,
                "%s has made no progress for %s."
                    .formatted(report.what(), Finding.words(report.idleSeconds())),
                "This instance's log says what it waits for. Check that the brokers are up."));
      }
    }
    if (source != null) {
      source.host().failure().map(failure -> failed()).ifPresent(findings::add);
      source.trouble().get().map(InstanceDiagnosis::trouble).ifPresent(findings::add);
      findings.addAll(longCalls(source.host().longCalls(), source.plan()));
    }
    if (findings.isEmpty()
        && work.isEmpty()
        && (source == null || !source.ready().getAsBoolean())) {
      findings.add(notAtWork(source == null, conditions.seconds("not at work", source == null)));
    }
    return findings;
  }

  /** The exception's message may quote an element, so it stays in the log. */
  private static Finding failed() {
    return new Finding(
        Level.FAILURE,
        "A step has failed, and this instance is stopping.",
        "Its log names the step and the exception. Mend the cause and start it again: it goes on from the last commit.");
  }

  private static Finding trouble(String warning) {
    return new Finding(
        Level.WARNING,
        warning,
        "Nothing is lost, and this instance keeps trying. If it lasts, look at the brokers and at this"
            + " instance's log.");
  }

  private static Finding notAtWork(boolean starting, long seconds) {
    String what = starting ? "starting" : "joining its group, or stopping";
    return seconds < TaskDiagnosis.PATIENCE
        ? new Finding(
            Level.NOTE, "This instance is %s.".formatted(what), "That takes a few seconds.")
        : new Finding(
            Level.WARNING,
            "This instance has been %s for %s.".formatted(what, Finding.words(seconds)),
            "Its log says what it waits for. Check that it can reach the brokers.");
  }

  /** Returns a finding for the longest call of each step. */
  static List<Finding> longCalls(List<LongCall> calls, Plan plan) {
    return calls.stream()
        .collect(Collectors.groupingBy(LongCall::step, TreeMap::new, Collectors.toList()))
        .values()
        .stream()
        .map(ofStep -> longest(ofStep, plan))
        .toList();
  }

  private static Finding longest(List<LongCall> calls, Plan plan) {
    LongCall call = Collections.max(calls, Comparator.comparing(LongCall::running));
    long seconds = call.running().toSeconds();
    return new Finding(
        seconds < TaskDiagnosis.PATIENCE ? Level.NOTE : Level.WARNING,
        "A call of '%s' has run for %s%s."
            .formatted(
                call.step(),
                Finding.words(seconds),
                calls.size() == 1 ? "" : ", the longest of " + calls.size()),
        "Its output waits for it, and other tasks go on. The stack shows where it is. If it hangs, give"
            + " that call a timeout.",
        plan.stages().stream()
            .filter(
                stage -> stage.steps().stream().anyMatch(step -> step.name().equals(call.step())))
            .map(Stage::id)
            .toList(),
        false,
        frames(call.stack()));
  }

  /** Returns the frames of the call itself, without those of the runner that led to it. */
  private static List<String> frames(List<StackTraceElement> stack) {
    int end = Math.min(stack.size(), MOST_FRAMES);
    for (int i = 0; i < stack.size(); i++) {
      if (stack.get(i).getClassName().contains("$DoFnInvoker")) {
        end = Math.min(end, i);
        break;
      }
    }
    return stack.subList(0, end).stream()
        .map(
            frame ->
                new StackTraceElement(
                    frame.getClassName(),
                    frame.getMethodName(),
                    frame.getFileName(),
                    frame.getLineNumber()))
        .map(StackTraceElement::toString)
        .toList();
  }
}
