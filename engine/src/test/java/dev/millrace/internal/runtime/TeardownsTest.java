package dev.millrace.internal.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.binding.TopicBindings;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.store.RowStore;
import dev.millrace.internal.task.ManualTaskClock;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.beam.sdk.Pipeline;
import org.apache.beam.sdk.transforms.Impulse;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TeardownsTest {
  private final ManualTaskClock clock = new ManualTaskClock(0);
  private final List<Long> waits = new ArrayList<>();
  private InstanceContext instance;

  @TempDir Path directory;

  @BeforeEach
  void startTheInstance() {
    Pipeline pipeline = Pipeline.create();
    pipeline.apply(Impulse.create());
    instance =
        Instances.of(
            Plan.of(pipeline, TopicBindings.NONE),
            pipeline.getOptions(),
            new InstanceContext.Resources(clock, null, null, 1 << 28));
  }

  @Test
  void aQuickTeardownLeavesTheStoreWhole() {
    RowStore rows = closeATask(new ManualTaskThread());

    assertThat(rows.isAbandoned()).isFalse();
  }

  @Test
  void aTeardownThatHangsIsGivenASecondAndLosesItsStore() {
    RowStore rows = closeATask(new HangsAtClose());

    assertThat(waits).containsExactly(1000L);
    assertThat(rows.isAbandoned()).isTrue();
  }

  @Test
  void theWaitsForAStagesTasksDoNotAddUp() {
    closeATask(new HangsAtClose());
    closeATask(new HangsAtClose());
    closeATask(new HangsAtClose());
    instance.close();

    assertThat(waits).startsWith(1000L, 20L, 20L);
    assertThat(clock.millis()).isEqualTo(1020 + 10_000);
  }

  @Test
  void aStopDoesNotWaitForATeardownThatHasHungForLong() {
    closeATask(new HangsAtClose());
    clock.advance(60_000);
    instance.close();

    assertThat(waits).containsExactly(1000L);
  }

  private RowStore closeATask(TaskThread thread) {
    try (RowStore rows =
        new RowStore(directory, instance.memory(), new UUID(0, 0), (key, value) -> {})) {
      AssignedTask task =
          new AssignedTask(
              instance,
              instance.plan().stages().get(0),
              0,
              new AssignedTask.Resources(rows, record -> {}, thread, directory));
      task.setUp();
      task.close(false);
      return rows;
    }
  }

  private final class HangsAtClose implements TaskThread {
    private boolean closed;

    @Override
    public void start(Runnable work) {
      work.run();
    }

    @Override
    public boolean await(long millis) {
      if (closed && millis > 0) {
        waits.add(millis);
        clock.advance(millis);
      }
      return !closed;
    }

    @Override
    public StackTraceElement[] stack() {
      return new StackTraceElement[0];
    }

    @Override
    public void close(Runnable last) {
      closed = true;
    }
  }
}
