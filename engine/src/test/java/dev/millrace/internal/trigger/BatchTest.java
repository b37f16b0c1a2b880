package dev.millrace.internal.trigger;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.bytes.ByteReader;
import dev.millrace.internal.bytes.ByteWriter;
import dev.millrace.internal.shuffle.RunCoding;
import dev.millrace.internal.shuffle.RunReader;
import dev.millrace.internal.shuffle.RunWriter;
import dev.millrace.internal.shuffle.Tasks;
import dev.millrace.internal.task.TaskContext;
import dev.millrace.internal.task.Untyped;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.apache.beam.sdk.coders.StringUtf8Coder;
import org.apache.beam.sdk.transforms.windowing.IntervalWindow;
import org.apache.beam.sdk.transforms.windowing.PaneInfo;
import org.apache.beam.sdk.transforms.windowing.SlidingWindows;
import org.apache.beam.sdk.values.WindowedValues;
import org.joda.time.Duration;
import org.joda.time.Instant;
import org.junit.jupiter.api.Test;

class BatchTest {
  private final List<Arrival> arrivals = new ArrayList<>();

  @Test
  void theWindowsOfAnElementShareOneCopyOfItsValue() {
    TaskContext task = new Tasks(1).open(1, new Tasks.HeapRows());
    Batch batch = new Batch(task, recordingWindows(), new StepTimes(task, 0), false);

    batch.add(entryIn(SlidingWindows.of(Duration.millis(100)).every(Duration.millis(1))));
    batch.process();

    assertThat(arrivals).hasSize(100);
    assertThat(arrivals.get(99).value()).isSameAs(arrivals.get(0).value());
  }

  private static RunReader entryIn(SlidingWindows windows) {
    StringUtf8Coder text = StringUtf8Coder.of();
    RunCoding coding =
        new RunCoding(
            Untyped.cast(text), Untyped.cast(text), Untyped.cast(IntervalWindow.getCoder()));
    RunWriter run = new RunWriter(coding);
    run.add(
        WindowedValues.of(
            "", Instant.EPOCH, windows.assignWindows(Instant.EPOCH), PaneInfo.NO_FIRING),
        0,
        new ByteWriter().value(text, "key"),
        new ByteWriter().value(text, "value"));
    RunReader entry = new RunReader(coding, new ByteReader(run.bytes().toArray()));
    entry.next();
    return entry;
  }

  private OpenWindows recordingWindows() {
    return (OpenWindows)
        Proxy.newProxyInstance(
            OpenWindows.class.getClassLoader(),
            new Class<?>[] {OpenWindows.class},
            (proxy, method, arguments) ->
                arguments[0] instanceof IntervalWindow window
                    ? new Arrival.Target(window, 0, window.end().getMillis(), new byte[0])
                    : arrivals.addAll(Untyped.cast(arguments[1])));
  }
}
