package dev.millrace.internal.inspect;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.task.Operator;
import dev.millrace.internal.task.TaskContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Answers the queries on one task. A query comes by mail, is read as the bundle ends, and is
 * answered once that bundle has committed. So no answer shows work that is later undone, and a task
 * that another instance has taken over gives none, since its commit fails.
 */
public final class TaskQueries {
  /** A task that is busy does not read its mail, which must not pile up meanwhile. */
  private static final int MOST_WAITING = 1_000;

  private static final long READ_NANOS = 50_000_000;

  private record Query(
      KeyedStep step, byte[] key, CompletableFuture<Optional<EncodedKeyState>> answer) {}

  private final TaskContext task;
  private final List<Operator> operators;
  private final Queue<Query> waiting = new LinkedBlockingQueue<>(MOST_WAITING);
  private final Set<Query> unanswered = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean posted = new AtomicBoolean();
  private final List<Runnable> afterCommit = new ArrayList<>();
  private boolean asked;
  private volatile boolean closed;

  public TaskQueries(TaskContext task, List<Operator> operators) {
    this.task = task;
    this.operators = operators;
  }

  /** Returns whether these are the queries of the given task. */
  public boolean isOf(Stage stage, int partition) {
    return !closed && task.partition() == partition && task.stage().id().equals(stage.id());
  }

  /**
   * Asks for a key's state, from any thread. The answer is empty if the task closes first, or has
   * too many queries. A caller that gives up should cancel it.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The caller has the future itself.
  public CompletableFuture<Optional<EncodedKeyState>> ask(KeyedStep step, byte[] key) {
    Query query = new Query(step, key, new CompletableFuture<>());
    unanswered.add(query);
    query.answer().whenComplete((answer, failure) -> unanswered.remove(query));
    waiting.removeIf(earlier -> earlier.answer().isDone());
    if (closed || !waiting.offer(query)) {
      query.answer().complete(Optional.empty());
    } else {
      post();
    }
    return query.answer();
  }

  private void post() {
    if (posted.compareAndSet(false, true)) {
      task.mailbox().post(() -> asked = true);
    }
  }

  /** Reads the answers. The operators must have ended their bundle. */
  public void endBundle() {
    if (!asked) {
      return;
    }
    asked = false;
    posted.set(false);
    task.setTime(READ_NANOS);
    for (Query query; (query = waiting.poll()) != null; ) {
      read(query);
      if (!task.hasTime()) {
        post();
        return;
      }
    }
  }

  private void read(Query query) {
    try {
      EncodedKeyState state = KeyReader.read(task, operators.get(0), query.step(), query.key());
      afterCommit.add(() -> query.answer().complete(Optional.of(state)));
    } catch (RuntimeException e) {
      // A coder that throws for a query must not end the pipeline.
      query.answer().completeExceptionally(e);
    }
  }

  /** Gives the answers of all bundles that have ended. */
  public void committed() {
    afterCommit.forEach(Runnable::run);
    afterCommit.clear();
  }

  public void close() {
    closed = true;
    unanswered.forEach(query -> query.answer().complete(Optional.empty()));
  }
}
