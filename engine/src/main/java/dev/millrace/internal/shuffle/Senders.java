package dev.millrace.internal.shuffle;

import dev.millrace.internal.plan.Stage;
import dev.millrace.internal.progress.TaskProgress;
import dev.millrace.internal.progress.TaskProgress.Hold;
import dev.millrace.internal.store.StoredLong;
import dev.millrace.internal.task.ProgressRow;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Watermarks;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The watermarks of all tasks that send to one task. The least of them, as this class reports it,
 * never falls.
 */
public final class Senders {
  private record Address(long sender, int partition) {}

  private record Sender(int index, String stage, int partition, StoredLong watermark) {}

  private final TaskContext task;
  private final Map<Address, Sender> senders = new HashMap<>();

  /** A sender must be taken out of this set while its watermark changes. */
  private final NavigableSet<Sender> slowestFirst =
      new TreeSet<>(
          Comparator.<Sender>comparingLong(sender -> sender.watermark.get())
              .thenComparingInt(Sender::index));

  private final StoredLong least;

  /** This copy spares the operators, which ask for each element, a look into the set. */
  private long ofSlowest = Watermarks.START;

  /** Opens one of the task's sets of senders. Sets with different numbers are independent. */
  public Senders(TaskContext task, int set) {
    this.task = task;
    least = ProgressRow.LEAST_SENDER.open(task.rows(), 0, set, Watermarks.START);
  }

  /** Adds each task of a stage as a sender. The stage's frames carry the given number. */
  public void expect(Stage stage, long number) {
    int tasks = task.application().layout().tasks(stage);
    for (int partition = 0; partition < tasks; partition++) {
      StoredLong watermark =
          ProgressRow.SENDER.open(task.rows(), number, partition, Watermarks.START);
      Sender sender = new Sender(senders.size(), stage.id(), partition, watermark);
      if (senders.putIfAbsent(new Address(number, partition), sender) == null) {
        slowestFirst.add(sender);
      }
    }
    findSlowest();
  }

  public boolean isEmpty() {
    return senders.isEmpty();
  }

  /** Takes a frame's watermark. It is ignored if an upgrade has removed the sender. */
  public void update(Frame frame) {
    if (frame.watermark().isEmpty()) {
      return;
    }
    long watermark = frame.watermark().getAsLong();
    if (frame.sender() == Frame.ALL_SENDERS) {
      least.raise(watermark);
      return;
    }
    Sender sender = senders.get(new Address(frame.sender(), frame.partition()));
    if (sender != null) {
      slowestFirst.remove(sender);
      sender.watermark.set(watermark);
      slowestFirst.add(sender);
      findSlowest();
      least.raise(ofSlowest);
    } else if (senders.containsKey(new Address(frame.sender(), 0))) {
      // An input has gained partitions, which this instance expects once it has restarted.
      ProgressRow.SENDER
          .open(task.rows(), frame.sender(), frame.partition(), Watermarks.START)
          .set(watermark);
    }
  }

  private void findSlowest() {
    ofSlowest = slowestFirst.first().watermark.get();
  }

  /**
   * Returns the watermark that every sender has reached. Unlike {@link #least}, it falls when an
   * upgrade adds a sender.
   */
  long ofSlowest() {
    return ofSlowest;
  }

  public long least() {
    return Math.max(least.get(), ofSlowest);
  }

  public Hold heldBy() {
    if (isEmpty()) {
      return Hold.NOTHING;
    }
    Sender slowest = slowestFirst.first();
    return new Hold(TaskProgress.Kind.SENDER, slowest.stage, slowest.partition, "");
  }
}
