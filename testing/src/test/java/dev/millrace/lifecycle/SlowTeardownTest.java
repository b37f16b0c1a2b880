package dev.millrace.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceResult;
import dev.millrace.kafka.CapturedLog;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.PipelineResult.State;
import org.apache.beam.sdk.transforms.DoFn;
import org.apache.beam.sdk.transforms.ParDo;
import org.apache.beam.sdk.values.KV;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A {@code @Teardown} that takes longer than a stream thread waits, on the broker. */
class SlowTeardownTest {
  private static final List<String> KEYS = IntStream.range(0, 40).mapToObj(k -> "k" + k).toList();
  private static final AtomicInteger OPEN = new AtomicInteger();
  private static final AtomicInteger CLOSING = new AtomicInteger();
  private static volatile CountDownLatch release;

  @TempDir Path directory;

  @BeforeEach
  void reset() {
    OPEN.set(0);
    CLOSING.set(0);
    release = new CountDownLatch(1);
  }

  @Test
  void tasksGoOnWhileTheTeardownOfOneThatHasMovedHangs() {
    App app = App.create(1);
    app.sendOnes(KEYS, 0);
    MillraceResult first = App.run(sum(app, "first", "--standbyReplicas=1"));
    MillraceResult second = null;
    try (CapturedLog log = new CapturedLog()) {
      app.awaitOutput(KEYS.size());
      second = App.run(sum(app, "second", "--standbyReplicas=1"));
      App.await("a teardown", () -> CLOSING.get() > 0);
      app.sendOnes(KEYS, 0);
      app.awaitOutput(2 * KEYS.size());

      assertThat(log.text()).contains("teardown of step 'Client/", "Client.disconnect");
    } finally {
      release.countDown();
      first.cancel();
      if (second != null) {
        second.cancel();
      }
    }

    assertThat(app.allOutput()).containsExactlyInAnyOrderElementsOf(App.totals(KEYS, 2));
  }

  @Test
  void aPipelineEndsOnlyAfterEachCopyHasTakenItsSecondsToTearDown() {
    release.countDown();
    App app = App.create(1);
    app.sendOnes(KEYS, 0);
    Pipeline pipeline = sum(app, "only", "--stopAtEnd", "--parallelCalls={\"Client\":8}");

    assertThat(App.finish(App.run(pipeline))).isEqualTo(State.DONE);
    assertThat(CLOSING).hasPositiveValue();
    assertThat(OPEN).hasValue(0);
  }

  private Pipeline sum(App app, String instance, String... options) {
    Pipeline pipeline = Pipeline.create(app.options(directory.resolve(instance), options));
    app.write(
        app.read(pipeline)
            .apply("Total", ParDo.of(new App.RunningSum()))
            .apply("Client", ParDo.of(new Client())));
    return pipeline;
  }

  private static final class Client extends DoFn<KV<String, String>, KV<String, String>> {
    @Setup
    public void connect() {
      OPEN.incrementAndGet();
    }

    @ProcessElement
    public void call(@Element KV<String, String> element, OutputReceiver<KV<String, String>> out) {
      out.output(element);
    }

    @Teardown
    public void disconnect() throws InterruptedException {
      CLOSING.incrementAndGet();
      release.await();
      Thread.sleep(3000);
      OPEN.decrementAndGet();
    }
  }
}
