package dev.millrace.internal.runtime;

import dev.millrace.internal.inspect.EncodedKeyState;
import dev.millrace.internal.inspect.KeyedStep;
import dev.millrace.internal.stage.StageTask;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Sends a query on keyed state to the task that owns the key, if this instance runs that task. */
public record LocalQueries(InstanceContext instance) {
  /** Returns the coming answer, as {@link TaskQueries#ask} does, unless the task is not here. */
  public Optional<CompletableFuture<Optional<EncodedKeyState>>> ask(KeyedStep step, byte[] key) {
    int partition = step.partition(key, instance.layout());
    return instance.tasks().stream()
        .map(StageTask::queries)
        .filter(queries -> queries.isOf(step.stage(), partition))
        .findAny()
        .map(queries -> queries.ask(step, key));
  }
}
