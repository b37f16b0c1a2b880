package dev.millrace.internal.status;

import dev.millrace.internal.host.Host;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.plan.ViewSpec;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.viewstore.ViewStore;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Gives the status what runs on this instance now. Any thread may ask it.
 *
 * @param committed the progress of all tasks, on whichever instance
 * @param ready whether this instance is at work: not joining, restoring or stopping
 * @param trouble what keeps it from committing, if anything does
 */
public record StatusSource(
    Host host,
    Supplier<List<TaskProgress>> committed,
    BooleanSupplier ready,
    Supplier<Optional<String>> trouble) {
  Plan plan() {
    return host.application().plan();
  }

  Reports reports() {
    return new Reports(plan(), host.application().layout(), committed.get());
  }

  /** Returns the size of this instance's copy of a view. */
  ViewStore.Size size(ViewSpec view) {
    return host.views().map(views -> views.size(view.number())).orElse(ViewStore.Size.NONE);
  }
}
