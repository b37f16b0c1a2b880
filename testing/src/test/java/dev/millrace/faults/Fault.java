package dev.millrace.faults;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** What the harness does to a running application. */
enum Fault {
  /** kill -9, and a new process on the same state directory. */
  KILL,

  /** kill -9, and a new process with the state directory deleted. */
  WIPE,

  /**
   * SIGSTOP for longer than the session timeout. The instance then goes on as if nothing had been.
   */
  FREEZE,

  /** One more instance. */
  JOIN,

  /** An instance leaves on SIGTERM. If it was the last one, it is started again. */
  TERMINATE,

  /** The same through {@code cancel()}. */
  CANCEL,

  /**
   * User code throws once, after it has written output and state. The instance is started again.
   */
  EXCEPTION,

  /** kill -9 of the only broker in the middle of a commit, and its restart. */
  BROKER,

  /** Each of three brokers in turn shuts down in good order, and starts again. */
  ROLLING_RESTART,

  /** kill -9 of the broker that leads one of the application's partitions, and its restart. */
  LEADER,

  /** The same for the coordinator of one of its transactions, in the middle of a commit. */
  TRANSACTION_COORDINATOR,

  /** The same for the coordinator of its group. */
  GROUP_COORDINATOR,

  /** SIGSTOP of one of three brokers, for about as long as the controller's patience with it. */
  FROZEN_BROKER,

  /** One of three brokers hears late of each topic that the application's first start creates. */
  LAGGING_METADATA;

  /** These need three brokers. They take their course while the next faults strike. */
  static final List<Fault> OF_A_CLUSTER =
      List.of(
          ROLLING_RESTART,
          LEADER,
          TRANSACTION_COORDINATOR,
          GROUP_COORDINATOR,
          FROZEN_BROKER,
          LAGGING_METADATA);

  static final List<Fault> OF_ONE_BROKER =
      List.of(KILL, WIPE, FREEZE, JOIN, TERMINATE, CANCEL, EXCEPTION, BROKER);

  /**
   * A fault of the cluster, and then an instance that joins, one that restores and one that leaves.
   */
  static List<Fault> drawForACluster(Random random) {
    List<Fault> faults = new ArrayList<>(List.of(JOIN, random.nextBoolean() ? KILL : WIPE));
    faults.add(random.nextInt(4) == 0 ? TERMINATE : CANCEL);
    Collections.shuffle(faults, random);
    Fault ofTheCluster = OF_A_CLUSTER.get(random.nextInt(OF_A_CLUSTER.size()));
    faults.add(ofTheCluster == LAGGING_METADATA ? 0 : random.nextInt(faults.size()), ofTheCluster);
    return faults;
  }

  /**
   * Five or six faults in any order. Few of them end a JVM, since starting the next is most of what
   * a run costs; and runs share their broker, so one seed in four kills it for all.
   */
  static List<Fault> draw(Random random) {
    List<Fault> faults = new ArrayList<>(List.of(FREEZE, JOIN, EXCEPTION));
    faults.add(random.nextBoolean() ? KILL : WIPE);
    faults.add(random.nextInt(4) == 0 ? TERMINATE : CANCEL);
    if (random.nextInt(4) == 0) {
      faults.add(BROKER);
    }
    Collections.shuffle(faults, random);
    return faults;
  }
}
