package dev.millrace.internal.status;

import dev.millrace.internal.host.Host;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.progress.TaskProgress;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * What runs on this instance now. Any thread may ask.
 *
 * @param committed the progress of all tasks, on whichever instance
 * @param ready whether this instance is at work: not joining, restoring or stopping
 * @param trouble what keeps it from committing, if anything does
 */
public record Watched(
    Host host,
    Supplier<List<TaskProgress>> committed,
    BooleanSupplier ready,
    Supplier<Optional<String>> trouble) {
  Plan plan() {
    return host.application().plan();
  }

  Layout layout() {
    return host.application().layout();
  }

  /** The number of entries in each window of this instance's copy of a view. */
  LongSummaryStatistics sizes(ViewSpec view) {
    return host.views()
        .map(views -> views.sizes(view.number()))
        .orElseGet(LongSummaryStatistics::new);
  }
}
