package dev.millrace.internal.start;

import dev.millrace.internal.cluster.GroupMembers;
import dev.millrace.internal.control.Claim;
import dev.millrace.internal.control.ControlState;
import dev.millrace.internal.control.RewriteProgress;
import dev.millrace.internal.plan.Layout;
import dev.millrace.internal.plan.Plan;
import dev.millrace.internal.rewrite.Claims;
import dev.millrace.internal.rewrite.KafkaBrokers;
import dev.millrace.internal.rewrite.Rescale;
import dev.millrace.internal.rewrite.Rewrite;
import dev.millrace.internal.status.WorkProgress;
import dev.millrace.internal.store.Disk;
import dev.millrace.internal.store.RocksDbDisk;
import dev.millrace.internal.store.StoreMemory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rescales an application as part of a start, or waits for whoever is rewriting it. */
record Rescaling(PlannedApplication application, GroupMembers members) {
  private static final Logger LOG = LoggerFactory.getLogger(Rescaling.class);
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(5);

  /**
   * Returns once the application has no claim on it.
   *
   * @throws IllegalStateException if all that there is of it is a restore that broke off
   */
  void awaitClaim(Claim claim) {
    try (KafkaBrokers brokers = connect();
        Display display = new Display("Waiting for " + claim.purpose())) {
      if (Claims.awaitEnd(brokers, display).claim().isPresent()) {
        throw new IllegalStateException(
            "The restore of %s did not finish. Run 'millrace restore' again, or start afresh after 'millrace reset'."
                .formatted(application));
      }
    }
  }

  /** Moves the state to the wanted layout, unless another process revises the manifest first. */
  void run(ControlState state, Plan plan, Layout wanted, LocalState local) {
    long start = System.nanoTime();
    long rocksDbBytes = (long) application.options().rocksDbMemoryMb() << 20;
    Path scratch = local.scratch(UUID.randomUUID());
    try (KafkaBrokers brokers = connect();
        Display display = new Display("Rescaling");
        StoreMemory memory = new StoreMemory(rocksDbBytes, 0)) {
      // A database that has no position is deleted when it is opened again.
      Supplier<Disk> disks = () -> new RocksDbDisk(scratch, memory, wanted.incarnation());
      Rescale rescale = new Rescale(brokers, state.manifest().orElseThrow(), plan, wanted, disks);
      if (new Rewrite(brokers, rescale, display).run(state)) {
        LOG.info(
            "Rescaled {} in {} ms.",
            application,
            Duration.ofNanos(System.nanoTime() - start).toMillis());
      }
    } finally {
      Utils.closeQuietly(() -> Utils.delete(scratch.toFile()), "the rescale's directory");
    }
  }

  private KafkaBrokers connect() {
    return new KafkaBrokers(members, application.control(), application.topics());
  }

  /** Shows the progress in the log and on the status page. */
  private final class Display implements Consumer<RewriteProgress>, AutoCloseable {
    private final WorkProgress page;
    private String logged = "";
    private long loggedAt;

    Display(String what) {
      page = application.monitor().begin(what, "percent");
    }

    @Override
    public void accept(RewriteProgress progress) {
      page.update(progress.percent(), 100);
      if (!progress.text().equals(logged)
          || System.nanoTime() - loggedAt > LOG_INTERVAL.toNanos()) {
        LOG.info("{}: {}% of all is done.", progress.text(), progress.percent());
        logged = progress.text();
        loggedAt = System.nanoTime();
      }
    }

    @Override
    public void close() {
      page.close();
    }
  }
}
