package dev.millrace.internal.cluster;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.FenceProducersOptions;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Ends the open transactions of stream threads that have dropped out of the group.
 *
 * <p>Such a transaction hides all later output until the broker's sweep finds that it has timed
 * out. At worst, an abort makes a live thread repeat a bundle. But it hides the outcome of a commit
 * that gets there first, so it waits while a marker could be lost. A transaction that has committed
 * in some partition is committed instead.
 */
public final class AbandonedTransactions {
  private static final Logger LOG = LoggerFactory.getLogger(AbandonedTransactions.class);

  private final Cluster cluster;
  private final ApplicationGroup group;

  public AbandonedTransactions(Cluster cluster, String applicationId) {
    this.cluster = cluster;
    this.group = new ApplicationGroup(cluster, applicationId);
  }

  /** Ends those of the abandoned transactions that can be ended now. */
  public void abort() {
    abort(memberId -> false);
  }

  /** Does the same for a tool, which may lack the right to. */
  public void abortIfAllowed() {
    try {
      abort();
    } catch (AuthorizationException e) {
      LOG.info("Open transactions are left to time out: {}", e.getMessage());
    }
  }

  /** Does what {@link #abort()} does, and counts members as gone that have been found silent. */
  public void abort(Predicate<String> isSilent) {
    // Transactions are listed first, so that the owner of each had joined before the group is read.
    ListTransactionsOptions ongoing =
        new ListTransactionsOptions().filterStates(List.of(TransactionState.ONGOING));
    List<String> open =
        cluster.transactions(ongoing).stream().map(TransactionListing::transactionalId).toList();
    ofThreadsThatLeft(open, isSilent).forEach(this::end);
  }

  /** Ends the open transaction of a thread that has left, if it has one and that is safe now. */
  void end(String id) {
    try {
      TransactionDescription open = cluster.transaction(id).orElse(null);
      if (open != null
          && open.state() == TransactionState.ONGOING
          && !new UnrecordedCommits(cluster).complete(id, open, false)) {
        LOG.info("Aborting the transaction of {}, whose thread is gone.", id);
        FenceProducersOptions options =
            new FenceProducersOptions().timeoutMs(WrittenPartitions.TIMEOUT_MILLIS);
        Cluster.await(cluster.admin().fenceProducers(List.of(id), options).all());
      }
    } catch (InterruptException | AuthorizationException e) {
      throw e;
    } catch (KafkaException e) {
      LOG.debug("Cannot end the transaction of {} yet.", id, e);
    }
  }

  /** Returns those of the ids whose thread is known to be no member of the group. */
  Set<String> ofThreadsThatLeft(Collection<String> transactionalIds, Predicate<String> isSilent) {
    Set<String> left = new TreeSet<>(transactionalIds);
    left.removeIf(id -> !group.owns(id));
    if (!left.isEmpty()) {
      group.transactionalIds(isSilent).ifPresentOrElse(left::removeAll, left::clear);
    }
    return left;
  }
}
