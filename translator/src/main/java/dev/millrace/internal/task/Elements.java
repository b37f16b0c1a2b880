package dev.millrace.internal.task;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.beam.sdk.transforms.windowing.BoundedWindow;
import org.apache.beam.sdk.values.WindowedValue;
import org.apache.beam.sdk.values.WindowedValues;

/** Moves elements between windows, with all of their metadata. */
public final class Elements {
  private Elements() {}

  public static <T> WindowedValue<T> inWindows(
      WindowedValue<T> element, Collection<? extends BoundedWindow> windows) {
    return WindowedValues.of(
        element.getValue(),
        element.getTimestamp(),
        windows,
        element.getPaneInfo(),
        element.getRecordId(),
        element.getRecordOffset(),
        element.causedByDrain(),
        element.getOpenTelemetryContext(),
        element.getValueKind());
  }

  /** In place of {@link WindowedValue#explodeWindows}, which keeps only the pane. */
  public static <T> List<WindowedValue<T>> inEachWindow(WindowedValue<T> element) {
    List<WindowedValue<T>> copies = new ArrayList<>(element.getWindows().size());
    for (BoundedWindow window : element.getWindows()) {
      copies.add(inWindows(element, List.of(window)));
    }
    return copies;
  }
}
