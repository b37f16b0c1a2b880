package dev.millrace.internal.cluster;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the transactions that stay open in an application's partitions, and logs what waits for
 * them. It has lost markers written and abandoned transactions ended, since their owner may be
 * dead. Not thread-safe.
 */
public final class OpenTransactionWatch {
  private static final Logger LOG = LoggerFactory.getLogger(OpenTransactionWatch.class);
  private static final Duration INTERVAL = Duration.ofSeconds(3);
  private static final Duration REPEAT = Duration.ofSeconds(15);

  private final Cluster cluster;
  private final AbandonedTransactions abandoned;
  private final ApplicationGroup group;
  private final String applicationId;
  private final Duration patience;
  private Map<OpenTransaction, Long> firstSeen = Map.of();
  private long lastLook = System.nanoTime() - INTERVAL.toNanos();
  private long lastWarning = System.nanoTime() - REPEAT.toNanos();

  public OpenTransactionWatch(Cluster cluster, String applicationId, Duration patience) {
    this.cluster = cluster;
    this.abandoned = new AbandonedTransactions(cluster, applicationId);
    this.group = new ApplicationGroup(cluster, applicationId);
    this.applicationId = applicationId;
    this.patience = patience;
  }

  /**
   * Looks, unless it has just done so.
   *
   * @param restoring whether some tasks of this instance do not run yet
   */
  public void look(MarkerRepair markers, boolean restoring) {
    long now = System.nanoTime();
    if (now - lastLook < INTERVAL.toNanos()) {
      return;
    }
    lastLook = now;
    try {
      Map<OpenTransaction, Long> seen = new HashMap<>();
      WrittenPartitions partitions = markers.partitions();
      partitions
          .open(partitions.leaders())
          .forEach(open -> seen.put(open, firstSeen.getOrDefault(open, now)));
      List<OpenTransaction> lasting =
          seen.keySet().stream().filter(firstSeen::containsKey).toList();
      firstSeen = seen;
      if (!lasting.isEmpty()) {
        Map<Long, String> owners = owners(lasting);
        warn(lasting, owners, restoring, now);
        Set<String> left = abandoned.ofThreadsThatLeft(owners.values(), memberId -> false);
        // Another application that writes the same topic may not keep the rule that a repair needs.
        owners.values().stream()
            .filter(group::owns)
            .forEach(id -> repair(markers, id, left.contains(id)));
        left.forEach(abandoned::end);
      }
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      LOG.debug("Could not look for transactions that stay open.", e);
    }
  }

  private Map<Long, String> owners(List<OpenTransaction> transactions) {
    ListTransactionsOptions options =
        new ListTransactionsOptions()
            .filterProducerIds(transactions.stream().map(OpenTransaction::producerId).toList());
    Map<Long, String> owners = new HashMap<>();
    cluster
        .transactions(options)
        .forEach(listing -> owners.put(listing.producerId(), listing.transactionalId()));
    return owners;
  }

  private void warn(
      List<OpenTransaction> lasting, Map<Long, String> owners, boolean restoring, long now) {
    if (now - lastWarning < REPEAT.toNanos()) {
      return;
    }
    for (OpenTransaction open : lasting) {
      Duration age = Duration.ofNanos(now - firstSeen.getOrDefault(open, now));
      boolean holdsRestore = restoring && isChangelog(open.partition().topic());
      if (holdsRestore || age.compareTo(patience) > 0) {
        LOG.warn(
            "{} {} cannot pass {}, which has been open for at least {} s.",
            holdsRestore ? "A restore of" : "Readers of",
            open.partition(),
            open.describe(owners.getOrDefault(open.producerId(), "an unknown transactional id")),
            age.toSeconds());
        lastWarning = now;
      }
    }
  }

  private boolean isChangelog(String topic) {
    return topic.startsWith(applicationId + "-") && topic.endsWith("-changelog");
  }

  private static void repair(MarkerRepair markers, String transactionalId, boolean ownerHasLeft) {
    try {
      markers.repairForOwner(transactionalId, ownerHasLeft);
    } catch (InterruptException e) {
      throw e;
    } catch (KafkaException e) {
      if (e.getCause() instanceof AuthorizationException) {
        LOG.warn(e.getMessage());
      } else {
        LOG.debug("Could not check the markers of {}.", transactionalId, e);
      }
    }
  }
}
