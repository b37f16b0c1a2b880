package dev.millrace.model;

import dev.millrace.internal.task.Untyped;
import io.opentelemetry.context.Context;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.StreamSupport;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.transforms.windowing.GlobalWindow;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.values.KV;
import org.apache.beam.sdk.values.PCollection;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;
import org.jspecify.annotations.Nullable;

/** The elements of a collection, as a DoFn behind it gets them. Works on any runner in this JVM. */
record Seen<T>(UUID id) implements Serializable {
  /** Runners copy a DoFn by serializing it, so it can reach the test only through a constant. */
  private static final Map<UUID, Queue<WindowedValue<?>>> QUEUES = new ConcurrentHashMap<>();

  static <T> Seen<T> of(PCollection<T> collection) {
    Seen<T> seen = new Seen<>(UUID.randomUUID());
    QUEUES.put(seen.id, new ConcurrentLinkedQueue<>());
    collection.apply("See " + collection.getName(), ParDo.of(new Note<>(seen)));
    return seen;
  }

  /** One for each window of each element, in the order of their arrival. */
  List<WindowedValue<T>> elements() {
    return Untyped.cast(List.copyOf(QUEUES.get(id)));
  }

  List<T> values() {
    return elements().stream().map(WindowedValue::getValue).toList();
  }

  /** Each element as {@code VALUE in WINDOW}. */
  List<String> inWindows() {
    return elements().stream().map(Seen::inWindow).toList();
  }

  /** Each element with its window, timestamp and pane, sorted. */
  List<String> panes() {
    return elements().stream()
        .map(e -> inWindow(e) + " at " + e.getTimestamp().getMillis() + " " + e.getPaneInfo())
        .sorted()
        .toList();
  }

  private static String inWindow(WindowedValue<?> element) {
    return text(element.getValue()) + " in " + text(element.getWindows().iterator().next());
  }

  /** The order within a group is not part of the model, so it is sorted. */
  static String text(@Nullable Object value) {
    if (value instanceof KV<?, ?> pair) {
      return text(pair.getKey()) + "=" + text(pair.getValue());
    } else if (value instanceof Iterable<?> group) {
      return StreamSupport.stream(group.spliterator(), false)
          .map(Seen::text)
          .sorted()
          .toList()
          .toString();
    } else if (value instanceof IntervalWindow window) {
      return window.start().getMillis() + ".." + window.end().getMillis();
    }
    return value instanceof GlobalWindow ? "global" : String.valueOf(value);
  }

  private static final class Note<T> extends DoFn<T, Void> {
    private final Seen<T> seen;

    Note(Seen<T> seen) {
      this.seen = seen;
    }

    @ProcessElement
    public void note(ProcessContext element, BoundedWindow window) {
      QUEUES
          .get(seen.id)
          .add(
              WindowedValues.of(
                  element.element(),
                  element.timestamp(),
                  List.of(window),
                  element.pane(),
                  element.currentRecordId(),
                  element.currentRecordOffset(),
                  element.causedByDrain(),
                  Context.current(),
                  element.valueKind()));
    }
  }
}
