package dev.millrace.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Runs the harness on three brokers, where the faults of brokers and instances overlap. */
class ClusterFaultsTest {
  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  static Path directory;

  private static ClassArchive classes;
  private static Rig rig;

  @BeforeAll
  static void startBrokers() {
    classes = new ClassArchive(directory);
    rig = new Rig(directory, new ThreeBrokers(directory, classes), classes::jvmOptions);
  }

  @AfterAll
  static void stopAll() {
    rig.close();
  }

  @Test
  void aCoordinatorThatDiesWhileAnInstanceRestoresLosesAndRepeatsNothing() throws Exception {
    List<Fault> faults = List.of(Fault.TRANSACTION_COORDINATOR, Fault.WIPE);

    assertThat(Seeds.passes(rig, 0, random -> faults)).isTrue();
  }

  @Test
  @Tag("long")
  void aHundredSeedsLoseAndRepeatNothing() throws Exception {
    // A short run shows which classes are needed.
    assertThat(Seeds.passes(rig, 0, random -> List.of(Fault.LAGGING_METADATA, Fault.CANCEL)))
        .isTrue();
    classes.build();

    assertThat(Seeds.failing(rig, 100, Fault::drawForACluster)).isEmpty();
  }
}
