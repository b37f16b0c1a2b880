package dev.millrace.internal.shuffle;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The watermarks of all tasks that send to one task. The least of them, as this class reports it,
 * never falls.
 */
public final class Senders {
  private record Address(long sender, int partition) {}

  private record Sender(String stage, int partition, StoredLong watermark) {}

  private final TaskContext task;
  private final Map<Address, Sender> senders = new LinkedHashMap<>();
  private final StoredLong least;
  private @Nullable Sender slowest;

  /** Opens one of the task's sets of senders. Sets with different numbers are independent. */
  public Senders(TaskContext task, int set) {
    this.task = task;
    least = ProgressRow.LEAST_SENDER.open(task.rows(), 0, set, Watermarks.START);
  }

  /** Adds each task of a stage as a sender. The stage's frames carry the given number. */
  public void expect(Stage stage, long number) {
    for (int partition = 0; partition < task.application().layout().tasks(stage); partition++) {
      StoredLong watermark =
          ProgressRow.SENDER.open(task.rows(), number, partition, Watermarks.START);
      senders.put(new Address(number, partition), new Sender(stage.id(), partition, watermark));
    }
    findSlowest();
  }

  public boolean isEmpty() {
    return senders.isEmpty();
  }

  /** Takes a frame's watermark. It is ignored if an upgrade has removed the sender. */
  public void update(Frame frame) {
    if (frame.sender() == Frame.ALL_SENDERS) {
      frame.watermark().ifPresent(least::raise);
      return;
    }
    Sender sender = senders.get(new Address(frame.sender(), frame.partition()));
    if (sender != null && frame.watermark().isPresent()) {
      long watermark = frame.watermark().getAsLong();
      boolean falls = watermark < sender.watermark.get();
      sender.watermark.set(watermark);
      if (falls || sender.equals(slowest)) {
        findSlowest();
      }
      least.raise(least());
    }
  }

  private void findSlowest() {
    slowest = Collections.min(senders.values(), Comparator.comparingLong(s -> s.watermark.get()));
  }

  public long least() {
    return slowest == null ? least.get() : Math.max(least.get(), slowest.watermark.get());
  }

  public Hold heldBy() {
    return slowest == null
        ? Hold.NOTHING
        : new Hold(TaskProgress.Kind.SENDER, slowest.stage, slowest.partition, "");
  }
}
