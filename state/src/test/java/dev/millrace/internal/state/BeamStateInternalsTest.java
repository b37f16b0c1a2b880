package dev.millrace.internal.state;

import dev.millrace.internal.store.LoggedStore;
import org.apache.beam.runners.core.StateInternals;
import org.apache.beam.runners.core.StateInternalsTest;
import org.junit.After;

/** Beam's own suite for an implementation of state. */
public class BeamStateInternalsTest extends StateInternalsTest {
  private final TaskState task = new TaskState(LoggedStore.AMPLE_HEAP);

  @Override
  protected StateInternals createStateInternals() {
    return task.state;
  }

  @After
  public void close() {
    task.close();
  }
}
