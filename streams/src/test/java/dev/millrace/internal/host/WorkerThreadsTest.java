package dev.millrace.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.runtime.LongCall;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class WorkerThreadsTest {
  private final CountDownLatch begun = new CountDownLatch(1);
  private final CountDownLatch interrupted = new CountDownLatch(1);

  @Test
  void aCallThatNeverReturnsIsLoggedWithItsStepAndStackAndCanBeInterrupted() throws Exception {
    PrintStream original = System.err;
    ByteArrayOutputStream log = new ByteArrayOutputStream();
    try (WorkerThreads workers = new WorkerThreads("app")) {
      Future<?> handle = workers.start("Enrich", this::waitForEver);
      begun.await();
      System.setErr(new PrintStream(log, true, UTF_8));

      LongCallWatch.log(workers.calls());
      assertThat(log.toString(UTF_8)).isEmpty();
      LongCall call = workers.calls().get(0);
      LongCallWatch.log(List.of(new LongCall(call.step(), Duration.ofHours(1), call.where())));
      assertThat(log.toString(UTF_8)).contains("A call of step 'Enrich'", "waitForEver");

      handle.cancel(true);
      interrupted.await();
    } finally {
      System.setErr(original);
    }
  }

  private boolean waitForEver() {
    begun.countDown();
    try {
      new CountDownLatch(1).await();
    } catch (InterruptedException e) {
      interrupted.countDown();
    }
    return false;
  }

  @Test
  void anInterruptThatOneCallLeavesDoesNotReachTheNext() throws Exception {
    List<Boolean> found = new ArrayList<>();
    try (WorkerThreads workers = new WorkerThreads("app")) {
      workers
          .start(
              "Enrich",
              () -> {
                found.add(Thread.currentThread().isInterrupted());
                Thread.currentThread().interrupt();
                return found.size() < 2;
              })
          .get();
    }

    assertThat(found).containsExactly(false, false);
  }
}
